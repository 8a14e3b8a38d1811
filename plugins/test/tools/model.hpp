// A simulation of one rank that saves snapshots, and keeps only the last.
#pragma once

#include "site.hpp"

namespace cairn {
class SnapshotCoordinator;
}

namespace cairn::faults {

/// Each call raises what goes wrong.
class Model {
public:
    Model(Backend backend, Durability durability);
    ~Model();

    /// The step that it resumes from, or 0 for a fresh start. Throws unless each state is that step's.
    std::int64_t restore();
    void save(std::int64_t step);
    void finish();

private:
    std::map<std::string, std::vector<char>> states_;
    std::unique_ptr<SnapshotCoordinator> coordinator_;
};

} // namespace cairn::faults
