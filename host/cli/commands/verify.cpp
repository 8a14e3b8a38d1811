#include "../snapshot_report.hpp"
#include "../store.hpp"

namespace cairn::cli {
namespace {

Exit run_verify(const Arguments& arguments) {
    const auto backend = open_store(arguments, Access::read_only);
    Progress progress("verifying");
    std::uint64_t damaged = 0;
    RecordTally tally;
    bool has_snapshots = false;
    const auto on_record = [&](const StoredRecord& record) {
        tally.add(record);
        has_snapshots = has_snapshots || manifest::vouches(record.id);
        progress.add(record.payload_size);
        return true;
    };
    const auto on_damage = [&](const Damage& damage) {
        ++damaged;
        print_damage(damage);
    };
    const auto whole = backend->supports(Extension::verify) ? backend->verify(on_record, on_damage)
                                                            : backend->list({}, Payloads::read, on_record);
    if (damaged > 0) print_line(count_of(damaged, "damaged place") + "; still whole: " + progress.total());
    whole.value();
    if (has_snapshots) {
        check_latest_snapshots(backend->traits().location, survey_snapshots(*backend).value(), tally).value();
    }

    const bool checksummed = backend->traits().capabilities.has(Capability::checksummed);
    print_line("no damage found in " + progress.total() +
               (checksummed ? "" : "; this backend has no checksums, so a changed payload would not show"));
    return Exit::fine;
}

} // namespace

Command verify_command() {
    return {"verify",
            "Read everything, and locate each damaged record",
            R"(Changes nothing. Exits with 4 if anything is damaged, or if part of the latest snapshot is gone;
`cairn repair` can then set that aside.

Examples:
  cairn verify file:checkpoints)",
            {store_parameter},
            run_verify};
}

} // namespace cairn::cli
