#include "../store.hpp"

#include <cairn/snapshot/retention.hpp>

namespace cairn::cli {
namespace {

RetentionPolicy read_policy(const Arguments& arguments, const Config& config) {
    bool typed = false;
    const auto count = [&](const std::string& flag) {
        const std::int64_t value = arguments.integer(flag).value_or(0);
        if (value < 0) throw UsageError(flag + " cannot be negative");
        typed = typed || arguments.has(flag);
        return static_cast<std::uint64_t>(value);
    };
    RetentionPolicy policy{count("--keep-last"), count("--keep-hourly"), count("--keep-daily"),
                           count("--keep-monthly")};
    if (!typed && config.save.keep) policy = *config.save.keep;
    if (policy.empty()) throw UsageError("the policy is empty, and would keep nothing; try --keep-last 3");
    return policy;
}

const char* remark_on(const Snapshot& snapshot) {
    if (snapshot.lost_ranks()) return "  damaged";
    return snapshot.missing_ranks.empty() ? "" : "  incomplete";
}

void print_decisions(const char* verb, const std::vector<Snapshot>& snapshots) {
    for (const Snapshot& snapshot : snapshots) {
        print_line(pad_right(verb, 13) + "step " + pad_right(std::to_string(snapshot.step), 9) +
                   format_timestamp(snapshot.time) + "  epoch " + std::to_string(snapshot.epoch) +
                   pad_left(format_size(snapshot.bytes), 12) + remark_on(snapshot));
    }
}

Exit run_prune(const Arguments& arguments) {
    const Config config = loaded(load_config(arguments.text("STORE")));
    const RetentionPolicy policy = read_policy(arguments, config);
    const bool dry_run = arguments.has("--dry-run");
    const auto backend = open_backend(config.backend, dry_run ? Access::read_only : Access::read_write).value();
    if (!backend->supports(Extension::erase)) {
        throw UsageError("the backend of " + backend->traits().location + " has no 'erase' extension");
    }
    const PruneReport report = prune(*backend, policy, {dry_run, writers_of(arguments)}).value();
    finalize(*backend);

    print_decisions("keep", report.kept);
    print_decisions(dry_run ? "would remove" : "remove", report.removed);
    const std::uint64_t freed =
        report.freed.bytes_removed - std::min(report.freed.bytes_removed, report.freed.bytes_added);
    print_line("kept " + std::to_string(report.kept.size()) + (dry_run ? ", would remove " : ", removed ") +
               std::to_string(report.removed.size()) + (freed > 0 ? ", freed " + format_size(freed) : ""));
    if (report.freed.files_skipped > 0) print_line(describe_skipped(report.freed.files_skipped));
    return Exit::fine;
}

} // namespace

Command prune_command() {
    return {
        "prune",
        "Remove old snapshots, and free their space",
        R"(Keeps the complete snapshots that any rule wants, and all that is newer than the latest of them. With no
--keep flag, the rules are the config's save.keep. Records that no coordinator wrote stay. It first reads
the latest snapshot through, and on damage removes nothing and exits with 4.

In a store without manifests it counts the steps that hold every id, and removes whole steps.

Examples:
  cairn prune file:checkpoints --keep-last 3 --dry-run
  cairn prune run.json --keep-last 2 --keep-daily 7 --keep-monthly 12)",
        {store_parameter,
         {"--keep-last", "Keep the latest N", "N"},
         {"--keep-hourly", "Keep one for each of the last N hours of simulation time that have one", "N"},
         {"--keep-daily", "The same for days", "N"},
         {"--keep-monthly", "The same for months", "N"},
         {"--dry-run", "Say what would go, and change nothing"},
         {"--writers-stopped", "Also clear what killed writers left. A writer that is still running would lose data"}},
        run_prune};
}

} // namespace cairn::cli
