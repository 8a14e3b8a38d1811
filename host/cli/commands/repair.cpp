#include "../snapshot_report.hpp"
#include "../store.hpp"

namespace cairn::cli {
namespace {

/// Prints the snapshots that have lost records, and returns the manifests that still vouch for them.
std::vector<Record> false_manifests(RecordBackend& backend, Payloads payloads, std::string_view verdict) {
    const Survey survey = survey_snapshots(backend).value();
    if (survey.snapshots.empty()) return {};
    RecordTally tally;
    Progress progress("checking snapshots");
    // The damage has been printed already.
    static_cast<void>(walk(backend, {}, payloads, progress, [&](const StoredRecord& record) { tally.add(record); }));

    std::vector<Record> manifests;
    for (const Snapshot& snapshot : survey.snapshots) {
        if (!is_damaged(snapshot, tally)) continue;
        print_line(std::string(verdict) + snapshot.name() + ", epoch " + std::to_string(snapshot.epoch) + ": " +
                   shortfall_of(snapshot, tally));
        static_cast<void>(walk(backend, snapshot.filter(), Payloads::read, progress, [&](const StoredRecord& record) {
            if (manifest::vouches(record.id)) manifests.emplace_back(record);
        }));
    }
    return manifests;
}

Exit run_repair(const Arguments& arguments) {
    const bool dry_run = arguments.has("--dry-run");
    const auto backend = open_store(arguments, dry_run ? Access::read_only : Access::read_write);
    const Writers writers = writers_of(arguments);
    std::uint64_t named = 0;
    std::uint64_t unnamed = 0;
    const auto on_damage = [&](const Damage& damage) {
        ++(damage.record ? named : unnamed);
        print_damage(damage);
        flush_output(); // The file is about to move, and this is the only list of what was lost.
    };
    const MaintenanceReport done =
        backend->repair(writers, dry_run ? RepairMode::dry_run : RepairMode::apply, on_damage).value();
    finalize(*backend);

    if (named + unnamed == 0) {
        print_line("no file is damaged");
    } else {
        print_line((dry_run ? "would lose " : "lost: ") + count_of(named, "record") + " named above" +
                   (unnamed > 0 ? ", and any in " + count_of(unnamed, "other damaged place") : ""));
    }
    if (done.files_removed > 0) {
        print_line((dry_run ? "would set aside the damage in " : "set aside the damage in ") +
                   count_of(done.files_removed, "file") + ", deleting nothing");
    }
    std::uint64_t skipped = done.files_skipped;
    bool needs_repair = dry_run && done.files_removed > 0;
    if (dry_run) {
        needs_repair = !false_manifests(*backend, Payloads::read, "at risk: ").empty() || needs_repair;
    } else if (skipped == 0) {
        const std::vector<Record> manifests = false_manifests(*backend, Payloads::skip, "lost: ");
        if (!manifests.empty()) {
            skipped = set_aside(*backend, manifests, writers);
            if (skipped == 0)
                print_line("set aside " + count_of(manifests.size(), "manifest") +
                           ", so that a restore passes over what was lost");
        }
    }
    if (skipped > 0) fail(corrupted(describe_skipped(skipped)));
    return needs_repair ? Exit::corrupted : Exit::fine;
}

} // namespace

Command repair_command() {
    return {
        "repair",
        "Set damage aside, deleting nothing, and say what was lost",
        R"(Each damaged file gets a name that the store does not read, and its whole records stay in the store.
Lookups then answer from what is left, so the latest record of an id may be an older one than before.
A snapshot that has lost records, or a whole file, loses its manifests: a restore then passes over it.
If it is killed, run it again. Exits with 4 if damage remains, as it does after a dry run that found any.

Examples:
  cairn repair file:checkpoints --dry-run
  cairn repair run.json --writers-stopped)",
        {store_parameter,
         {"--dry-run", "Say what would be lost, and change nothing"},
         {"--writers-stopped", "Also repair what killed writers left. A writer that is still running would lose data"}},
        run_repair};
}

} // namespace cairn::cli
