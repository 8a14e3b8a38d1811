// A simulation for tests, on real processes. Each cell records which run wrote it, and at which step.
#pragma once

#include "process_group.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/results.hpp"

#include <cairn/coordinator.hpp>

namespace cairn::test {

using Kind = BackendError::Kind;
using Steps = std::vector<std::int64_t>;

struct Cell {
    std::int64_t run = 0;
    std::int64_t step = 0;
    std::uint64_t value = 0; ///< Depends on every step so far.

    void advance(int number) { value = value * 1'000'003 + static_cast<std::uint64_t>(number + ++step); }
    bool operator==(const Cell&) const = default;
};

struct Job {
    int ranks = 1;
    std::int64_t until = 0; ///< The last step. Each is an hour.
    bool restores = false;
    std::int64_t run = 1;
    int cells = 12;
    /// These run inside the ranks.
    std::function<void(int rank, std::int64_t step, int cell)> while_saving = {};
    std::function<void(std::int64_t step)> after_save = {};
    std::function<void(int rank)> before_collective = {};
};

struct Ending {
    bool killed = false;
    Result<void> result; ///< Every rank had this same one.
    Resumed resumed;
    std::vector<Cell> cells;
    std::string log;

    /// The step that all cells were restored to. It checks that the job succeeded, and that they agree.
    std::int64_t restored_step() const;
};

/// A store in a fresh folder.
class Site {
public:
    explicit Site(std::string plugin = "file", std::string path = "store");

    /// Writes a config with these further sections, and returns its name.
    std::string config(const std::string& sections = R"("save": {"schedule": {"every_steps": 1}})") const;
    Ending run(const Job& job) const { return run(job, config()); }
    static Ending run(const Job& job, const std::string& config);
    /// Restores, and takes no step.
    Ending restore(int ranks = 1, const std::string& section = "{}") const;

    std::shared_ptr<RecordBackend> open() const { return open_backend(config()).value(); }
    void put(const Record& record) const;
    Steps complete_steps() const;
    /// The one file that holds a saved state.
    std::string file_of(const Cell& state) const;
    /// Flips a bit of that saved state.
    void damage(const Cell& state) const;

    TempFolder folder;

private:
    std::string plugin_;
    std::string path_;
};

inline const std::string ngsr_files = "store/{{rank}}.ngsr";

/// For `while_saving`: kills `rank` during its save of `step`, once the store has the manifests of so many `others`.
std::function<void(int, std::int64_t, int)> dies_saving(const Site& site, int rank, std::int64_t step, int others);

Finished cairn_program(std::vector<std::string> arguments);
/// Checks the exit status, and that `part` was printed.
void expect(const Finished& run, int status, std::string_view part);

} // namespace cairn::test
