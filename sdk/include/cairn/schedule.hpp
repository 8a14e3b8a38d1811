// When to save. A schedule holds no state, so ranks that are shown the same Tick give the same answer.
#pragma once

#include <cairn/result.hpp>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace cairn {

/// A point in a run. `time` is the model's clock, in seconds since 1970, UTC.
struct Position {
    std::int64_t step = 0;
    std::int64_t time = 0;

    bool operator==(const Position&) const = default;
};

/// What a schedule decides on, once a step.
struct Tick {
    Position previous;
    Position now;
    std::chrono::milliseconds since_save{0}; ///< By the wall clock.
    bool requested = false;                  ///< Someone has asked for a save since the last one.
    bool end_of_run = false;
};

namespace detail {
/// Division that rounds down, so that periods before 1970 are as long as the rest.
constexpr std::int64_t floor_divide(std::int64_t value, std::int64_t positive) {
    return value / positive - (value % positive < 0 ? 1 : 0);
}
} // namespace detail

/// Each step that reaches or passes a multiple of `steps`.
struct EveryN {
    std::int64_t steps = 1;
};

/// Each step that reaches or passes a boundary in simulation time: once, however many boundaries it passes.
/// Intervals count from 1970 in UTC, so six hours means 00:00, 06:00, 12:00 and 18:00 wherever a run starts.
struct Calendar {
    std::chrono::seconds interval{0};
    bool by_month = false; ///< In place of `interval`.

    static constexpr Calendar every(std::chrono::seconds length) { return {length, false}; }
    static constexpr Calendar hourly() { return every(std::chrono::hours(1)); }
    static constexpr Calendar daily() { return every(std::chrono::days(1)); }
    static constexpr Calendar monthly() { return {{}, true}; }

    /// The number of the period that holds `time`. REQUIRES: the interval is positive, or `by_month`.
    std::int64_t period_of(std::int64_t time) const {
        if (!by_month) return detail::floor_divide(time, interval.count());
        // The calendar repeats every 400 years, which keeps any time within std::chrono's range of years.
        constexpr std::int64_t days_in_cycle = 146'097;
        const std::int64_t day = detail::floor_divide(time, 86'400);
        const std::int64_t cycle = detail::floor_divide(day, days_in_cycle);
        const std::chrono::year_month_day date(std::chrono::sys_days(std::chrono::days(day - cycle * days_in_cycle)));
        return (cycle * 400 + static_cast<int>(date.year())) * 12 + static_cast<unsigned>(date.month());
    }
};

/// At SnapshotCoordinator::finish.
struct EndOfRun {};

/// The first step after SnapshotCoordinator::request_save on any rank, which a signal handler may call.
struct Manual {};

/// The first step once this much real time has passed since the last save, or since the run began.
struct WallClock {
    std::chrono::milliseconds interval{0};
};

/// Any of the above, or a combination. Making one from an interval that is not positive raises an error.
class CheckpointSchedule {
public:
    CheckpointSchedule(EveryN every)
        : due_([every](const Tick& tick) {
              return detail::floor_divide(tick.now.step, every.steps) >
                     detail::floor_divide(tick.previous.step, every.steps);
          }) {
        require_positive(every.steps > 0);
    }
    CheckpointSchedule(Calendar calendar)
        : due_([calendar](const Tick& tick) {
              return calendar.period_of(tick.now.time) > calendar.period_of(tick.previous.time);
          }) {
        require_positive(calendar.by_month || calendar.interval.count() > 0);
    }
    CheckpointSchedule(EndOfRun /*rule*/) : due_([](const Tick& tick) { return tick.end_of_run; }) {}
    CheckpointSchedule(Manual /*rule*/)
        : due_([](const Tick& tick) { return tick.requested; }), takes_requests_(true) {}
    CheckpointSchedule(WallClock clock)
        : due_([clock](const Tick& tick) { return tick.since_save >= clock.interval; }), reads_clock_(true) {
        require_positive(clock.interval.count() > 0);
    }

    /// Due when any part is. With no parts, never.
    static CheckpointSchedule any_of(std::vector<CheckpointSchedule> parts) { return {std::move(parts), false}; }
    /// Due when every part is: `all_of({Calendar::daily(), WallClock{10min}})` skips days that pass too quickly.
    static CheckpointSchedule all_of(std::vector<CheckpointSchedule> parts) { return {std::move(parts), true}; }

    bool due(const Tick& tick) const { return due_(tick); }
    bool takes_requests() const { return takes_requests_; }
    /// Whether it reads what ranks may see differently. They then have to agree on each Tick.
    bool needs_agreement() const { return takes_requests_ || reads_clock_; }

private:
    CheckpointSchedule(std::vector<CheckpointSchedule> parts, bool all)
        : takes_requests_(std::ranges::any_of(parts, &CheckpointSchedule::takes_requests_)),
          reads_clock_(std::ranges::any_of(parts, &CheckpointSchedule::reads_clock_)) {
        due_ = [parts = std::move(parts), all](const Tick& tick) {
            const auto is_due = [&](const CheckpointSchedule& part) { return part.due(tick); };
            return all ? std::ranges::all_of(parts, is_due) : std::ranges::any_of(parts, is_due);
        };
    }

    static void require_positive(bool positive) {
        if (!positive) fail(io_error("a schedule's interval must be more than 0"));
    }

    std::function<bool(const Tick&)> due_;
    bool takes_requests_ = false;
    bool reads_clock_ = false;
};

} // namespace cairn
