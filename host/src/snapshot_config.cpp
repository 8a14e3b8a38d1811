#include "snapshot_config.hpp"

#include "typed_time.hpp"

#include <algorithm>

namespace cairn::host {
namespace {

/// The member of an object that takes exactly one of several keys.
const Setting& only_member(const Setting& object, const Names& keys) {
    object.allow_keys(keys);
    if (object.members().size() == 1) return *object.members().front();
    std::string list;
    for (const std::string_view key : keys) list += (list.empty() ? "" : ", ") + quote(key);
    object.refuse("this takes exactly one of " + list);
}

std::int64_t positive(const Setting& setting, std::int64_t value) {
    if (value <= 0) setting.refuse("this must be more than 0");
    return value;
}

CheckpointSchedule named_rule(const Setting& name) {
    const std::string_view rule = name.choice({"hourly", "daily", "monthly", "end_of_run", "manual"});
    if (rule == "hourly") return Calendar::hourly();
    if (rule == "daily") return Calendar::daily();
    if (rule == "monthly") return Calendar::monthly();
    if (rule == "manual") return Manual{};
    return EndOfRun{};
}

CheckpointSchedule interval_rule(const Setting& every) {
    if (every.kind() == Setting::Kind::number) {
        every.refuse(R"(give simulation time with a unit, such as "6h", or count steps with "every_steps")");
    }
    const std::int64_t milliseconds = positive(every, every.duration());
    if (milliseconds % 1000 != 0) every.refuse("simulation time is in whole seconds");
    return Calendar::every(std::chrono::seconds(milliseconds / 1000));
}

CheckpointSchedule read_schedule(const Setting& schedule);

std::vector<CheckpointSchedule> read_parts(const Setting& list) {
    if (list.items().empty()) list.refuse("the list is empty");
    std::vector<CheckpointSchedule> parts;
    for (const auto& item : list.items()) parts.push_back(read_schedule(*item));
    return parts;
}

CheckpointSchedule read_schedule(const Setting& schedule) {
    if (schedule.kind() == Setting::Kind::array) return CheckpointSchedule::any_of(read_parts(schedule));
    if (schedule.kind() != Setting::Kind::object) return named_rule(schedule);
    const Setting& rule = only_member(schedule, {"every", "every_steps", "wall_clock", "any_of", "all_of"});
    if (rule.key() == "every") return interval_rule(rule);
    if (rule.key() == "every_steps") return EveryN{positive(rule, rule.integer())};
    if (rule.key() == "wall_clock") return WallClock{std::chrono::milliseconds(positive(rule, rule.duration()))};
    if (rule.key() == "any_of") return CheckpointSchedule::any_of(read_parts(rule));
    return CheckpointSchedule::all_of(read_parts(rule));
}

RetentionPolicy read_keep(const Setting& keep) {
    keep.allow_keys({"last", "hourly", "daily", "monthly"});
    const auto count = [&](std::string_view key) -> std::uint64_t {
        const Setting* setting = keep.find(key);
        if (!setting) return 0;
        if (setting->integer() < 0) setting->refuse("this cannot be negative");
        return static_cast<std::uint64_t>(setting->integer());
    };
    const RetentionPolicy policy{count("last"), count("hourly"), count("daily"), count("monthly")};
    if (policy.empty()) keep.refuse(R"(this would keep nothing; try {"last": 3}, or leave "keep" out to keep all)");
    return policy;
}

void read_at(const Setting& at, RestoreOptions& options) {
    if (at.kind() != Setting::Kind::object) {
        if (lower_case(at.scalar()) == "latest") return;
        at.refuse(R"(write "latest", {"step": 120} or {"time": "1998-03-06 12:00"})");
    }
    const Setting& wanted = only_member(at, {"step", "time"});
    const bool by_step = wanted.key() == "step";
    options.at = by_step ? RestoreOptions::At::step : RestoreOptions::At::time;
    options.value = by_step ? wanted.integer() : wanted.take(parse_timestamp(wanted.scalar()));
    if (by_step) return;
    if (const auto clear = check_unambiguous(wanted.scalar(), options.value); !clear)
        wanted.refuse(clear.error().message);
}

bool moves_at_midnight(const BackendConfig& backend) {
    return backend.uses_date || std::ranges::any_of(backend.children, moves_at_midnight);
}

} // namespace

SaveOptions read_save(const Setting& save) {
    save.allow_keys({"schedule", "durability", "keep"});
    SaveOptions options;
    if (const Setting* schedule = save.find("schedule")) options.schedule = read_schedule(*schedule);
    if (const Setting* keep = save.find("keep")) options.keep = read_keep(*keep);
    if (const Setting* durability = save.find("durability")) {
        if (durability->choice({"strict", "relaxed"}) == "relaxed") options.durability = Durability::relaxed;
    }
    return options;
}

void read_restore(const Setting& restore, const ConfigContext& context, Config& config) {
    restore.allow_keys({"at", "if_missing", "backend"});
    if (const Setting* at = restore.find("at")) read_at(*at, config.restore);
    if (const Setting* backend = restore.find("backend")) config.restore_backend = read_backend(*backend, context);
    const Setting* if_missing = restore.find("if_missing");
    config.restore.start_fresh = if_missing && if_missing->choice({"error", "start_fresh"}) == "start_fresh";
    if (const auto safe = check_start_fresh(config); !safe) if_missing->refuse(safe.error().message);
}

Result<void> check_start_fresh(const Config& config) {
    const BackendConfig& source = config.restore_backend ? *config.restore_backend : config.backend;
    if (!config.restore.start_fresh || !moves_at_midnight(source)) return {};
    return io_error("start_fresh is refused on a path with {{date}} (today " + printable(source.location()) +
                    "): a restart after midnight would find nothing, and begin again. Use {{env:NAME}}");
}

} // namespace cairn::host
