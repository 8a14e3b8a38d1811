// Stores whose files were changed behind their back.
#include "checks/groups.hpp"

#include <cairn/text.hpp>

#include <algorithm>
#include <random>

namespace cairn::conformance {
namespace {

namespace fs = std::filesystem;

void expect_right_or_corrupted(const Result<Record>& found, const Record& wanted) {
    if (found ? *found == wanted : found.error().kind == Kind::Corrupted) return;
    violated("Corrupted, or " + show(RecordView(wanted)), show(found));
}

/// Stores step 1 of the ids `whole` and `hurt`, then step 2 of `hurt`, and flips a bit in the last payload.
/// Returns the bytes around it, as they are now.
std::string damage_one_payload(const Trial& trial) {
    const Record target = state("hurt", 2, 300'000);
    in_new_process([&] { trial.fill({state("whole", 1), state("hurt", 1)}); });
    in_new_process([&] { trial.fill({target}); });
    // Noise does not compress, so it is stored as it is.
    const auto needle =
        std::string_view(target.payload.data(), target.payload.size()).substr(target.payload.size() / 2, 16);
    bool flipped = false;
    for (const fs::path& file : trial.files()) {
        const std::size_t offset = read_file(file).find(needle);
        if (offset == std::string::npos) continue;
        flip_byte(file, offset);
        flipped = true;
    }
    if (!flipped) skip("the payload's bytes were not found in the store's files");
    return static_cast<char>(needle.front() ^ 1) + std::string(needle.substr(1));
}

void flipped_bytes(const Trial& trial) {
    constexpr std::uint64_t most_flips = 400;
    const Records old = states(2, 1, 40);
    const Records newest = states(2, 2, 40);
    in_new_process([&] {
        const Backend backend = trial.open_with(old);
        save(backend, newest, Durability::strict);
        must(backend->finalize());
    });
    const auto files = trial.files();
    std::uint64_t total = 0;
    for (const fs::path& file : files) total += fs::file_size(file);
    const std::uint64_t stride = total / most_flips + 1;
    std::mt19937_64 random(trial.seed());

    for (const fs::path& file : files) {
        const std::uint64_t size = fs::file_size(file);
        for (std::uint64_t start = 0; start < size; start += stride) {
            const std::uint64_t offset = start + random() % std::min(stride, size - start);
            flip_byte(file, offset);
            {
                const auto backend = trial.try_open(Access::read_only);
                const auto look_up = [&](const Query& query) {
                    return backend.and_then([&](const Backend& opened) { return find(opened, query); });
                };
                // Few calls, so that the flip is still in the journal when one fails.
                const Record& earlier = old[offset % 2];
                expect_right_or_corrupted(look_up({earlier.id, Query::Kind::at_step, 1}), earlier);
                for (const Record& record : newest) expect_right_or_corrupted(look_up({record.id}), record);
            }
            flip_byte(file, offset);
        }
    }
}

void never_older(const Trial& trial) {
    damage_one_payload(trial);
    expect_error(latest(trial.open(), "hurt"), Kind::Corrupted);
}

void confined(const Trial& trial) {
    damage_one_payload(trial);
    const Backend backend = trial.open();
    static_cast<void>(latest(backend, "hurt"));
    expect_record(latest(backend, "whole"), state("whole", 1));
}

void shrinking_file(const Trial& trial) {
    const Records records = states(64, 1, 20'000);
    in_new_process([&] { trial.fill(records); });
    const auto reader = must(trial.open(Access::read_only)->reader());
    expect_record(reader->find_latest(records.front().id), records.front());
    for (const fs::path& file : trial.files()) {
        note("cut " + printable(file.string()) + " to half its length");
        fs::resize_file(file, fs::file_size(file) / 2);
    }
    for (const Record& record : records) {
        const auto found = reader->find_latest(record.id);
        if (found || found.error().kind == Kind::NotFound) expect_record(found, record);
    }
}

void list_reads_the_rest(const Trial& trial) {
    damage_one_payload(trial);
    Records found;
    expect_error(trial.open()->list({}, Payloads::read, collect(found)), Kind::Corrupted);
    expect_records(found, {state("whole", 1), state("hurt", 1)});
}

void verify_whole(const Trial& trial) {
    Records records = joined(states(3, 1), states(3, 2));
    const Backend backend = trial.open_with(records);
    must(backend->finalize());
    Records found;
    must(backend->verify(collect(found),
                         [](const Damage& damage) { violated("no damage", printable(damage.message)); }));
    for (Record& record : records) record.payload.clear();
    std::ranges::stable_sort(found, {}, &Record::time_step);
    expect_records(found, records);
}

void verify_damaged(const Trial& trial) {
    damage_one_payload(trial);
    Records found;
    int places = 0;
    const auto on_damage = [&](const Damage& damage) {
        expect(!damage.message.empty(), "a message that says where the damage is", "an empty one");
        ++places;
    };
    expect_error(trial.open()->verify(collect(found), on_damage), Kind::Corrupted);
    expect(places > 0, "the damaged place to go to the damage visitor", "no call of it");
    expect_records(found, {state("whole", 1, 0), state("hurt", 1, 0)});
}

/// Checks that the damage is reported and counted.
void repair_one_payload(const Backend& backend, RepairMode mode) {
    int places = 0;
    const MaintenanceReport report = must(backend->repair(Writers::stopped, mode, [&](const Damage&) { ++places; }));
    expect(places > 0, "the damaged place to go to the damage visitor", "no call of it");
    expect(report.files_skipped == 0, "no damaged file to be skipped", std::to_string(report.files_skipped));
}

void repair_keeps_the_rest(const Trial& trial) {
    damage_one_payload(trial);
    in_new_process([&] { repair_one_payload(trial.open(), RepairMode::apply); });
    const Backend backend = trial.open();
    expect_record(latest(backend, "whole"), state("whole", 1));
    expect_record(latest(backend, "hurt"), state("hurt", 1));
    save(backend, {state("hurt", 2)}, Durability::strict);
    expect_record(latest(backend, "hurt"), state("hurt", 2));
}

void repair_deletes_nothing(const Trial& trial) {
    const std::string damaged_bytes = damage_one_payload(trial);
    in_new_process([&] { repair_one_payload(trial.open(), RepairMode::apply); });
    const auto has_them = [&](const fs::path& file) {
        return read_file(file).find(damaged_bytes) != std::string::npos;
    };
    expect(std::ranges::any_of(trial.files(), has_them), "the damaged bytes to be in some file", "none with them");
}

void repair_dry_run(const Trial& trial) {
    damage_one_payload(trial);
    const auto before = trial.contents();
    repair_one_payload(trial.open(), RepairMode::dry_run);
    const Backend read_only = trial.open(Access::read_only);
    repair_one_payload(read_only, RepairMode::dry_run);
    expect_error(read_only->repair(Writers::stopped, RepairMode::apply, {}), Kind::IOError);
    trial.expect_unchanged(before);
}

void repair_sound(const Trial& trial) {
    in_new_process([&] { trial.fill(states(3, 1)); });
    const auto before = trial.contents();
    must(trial.open()->repair(Writers::stopped, RepairMode::apply,
                              [](const Damage& damage) { violated("no damage", printable(damage.message)); }));
    trial.expect_unchanged(before);
}

} // namespace

Groups damage_checks() {
    const Needs checksummed = with(Capability::checksummed, on_disk);
    const Needs repairable = with(Extension::repair, checksummed);
    return {
        {"damage",
         "Damage never gives a wrong answer",
         {{"flipped-bytes", "A flipped bit anywhere gives Corrupted or the right record.", checksummed, flipped_bytes},
          {"never-older", "When the latest record is damaged, find_latest is Corrupted.", checksummed, never_older},
          {"confined", "Damage to one id's payload leaves other ids readable.", checksummed, confined},
          {"list-reads-the-rest", "list visits all that is whole, then returns Corrupted.",
           with(Extension::list, checksummed), list_reads_the_rest},
          {"shrinking-file", "A file cut under a Reader gives the right record or an error, never NotFound.", on_disk,
           shrinking_file}}},
        {"verify",
         "The verify extension",
         {{"whole", "verify visits each record of a sound store, without its payload.", with(Extension::verify),
           verify_whole},
          {"damaged", "verify reports a damaged payload, visits the rest, and returns Corrupted.",
           with(Extension::verify, checksummed), verify_damaged}}},
        {"repair",
         "The repair extension",
         {{"keeps-the-rest", "After repair, what was whole reads, and the store takes new records.", repairable,
           repair_keeps_the_rest},
          {"deletes-nothing", "What repair sets aside is still on disk.", repairable, repair_deletes_nothing},
          {"dry-run", "A dry run reports the damage, and neither it nor a read-only backend changes anything.",
           repairable, repair_dry_run},
          {"sound", "repair leaves a sound store as it is.", with(Extension::repair, on_disk), repair_sound}}}};
}

} // namespace cairn::conformance
