// What an operator chooses: the `save` and `restore` sections of a config.
#pragma once

#include <cairn/record_backend.hpp>
#include <cairn/schedule.hpp>

#include <cstdint>
#include <memory>
#include <optional>

namespace cairn {

/// Which complete snapshots stay: those that any rule wants. The latest is always among them.
struct RetentionPolicy {
    std::uint64_t last = 0;
    std::uint64_t hourly = 0; ///< The latest in each of this many hours of simulation time that have one.
    std::uint64_t daily = 0;
    std::uint64_t monthly = 0;

    bool empty() const { return last == 0 && hourly == 0 && daily == 0 && monthly == 0; }
};

struct SaveOptions {
    CheckpointSchedule schedule = EndOfRun{};
    /// A relaxed save is durable by `finish` or, with `keep`, by the start of the next save.
    Durability durability = Durability::strict;
    std::optional<RetentionPolicy> keep = std::nullopt; ///< Without one, every snapshot stays.
};

struct RestoreOptions {
    enum class At { latest, step, time };

    At at = At::latest;
    std::int64_t value = 0; ///< The step or the time.
    /// Lets a run begin where the store is absent, or holds only what unfinished saves left. Never hides a failure.
    bool start_fresh = false;
    std::shared_ptr<RecordBackend> backend = {}; ///< To read from another store than the one that is saved to.
};

} // namespace cairn
