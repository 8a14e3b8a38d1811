#include "ledger.hpp"

#include "sabotage.hpp"

#include <algorithm>

namespace cairn::faults {

namespace {

std::string name_of(const RecordView& record) {
    return std::string(record.id) + " at step " + std::to_string(record.time_step);
}

/// Without commit marks a store may end in part of a record, and says so.
void demand_whole(const Site& site, const Result<void>& result) {
    if (result || site.has(Capability::atomic)) return result.value();
    demand_kind(result.error(), Kind::Corrupted);
}

std::vector<Record> read_all(const Site& site, RecordBackend& backend) {
    std::vector<Record> found;
    if (!backend.exists().value()) return found;
    demand_whole(site, backend.list({}, Payloads::read, [&](const StoredRecord& record) {
        found.emplace_back(record);
        return true;
    }));
    demand_whole(site, backend.verify({}, {}));
    return found;
}

void check_lookups(const Site& site, RecordBackend& backend, const std::vector<Record>& found) {
    if (found.empty()) return;
    const auto reader = backend.reader().value();
    std::map<std::string, const Record*> latest;
    for (const Record& record : found) {
        demand_whole(site, reader->find_at_step(record.id, record.time_step).map([&](const Record& answer) {
            demand(answer == record, "a wrong " + name_of(record));
        }));
        const Record*& best = latest[record.id];
        if (!best || best->time_step < record.time_step) best = &record;
    }
    for (const auto& [id, record] : latest) {
        demand_whole(site, reader->find_latest(id).map([wanted = record](const Record& answer) {
            demand(answer == *wanted, "the latest is " + name_of(answer) + ", and not " + name_of(*wanted));
        }));
    }
}

} // namespace

void Ledger::check(const Site& site, After after) const {
    const Saboteur quick_syncs;
    const Exposure exposure(quick_syncs);
    const Backend backend = site.open().value();
    if (damage_may_show) backend->repair(Writers::stopped, RepairMode::apply, {}).value();
    if (!damaged_file.empty()) {
        const Image image = take_image(site.root());
        demand(std::ranges::any_of(image, [&](const auto& file) { return file.second == damaged_file; }),
               "the damaged file was deleted");
    }

    const std::vector<Record> found = read_all(site, *backend);
    std::size_t accounted = 0;
    for (const auto& [step, event] : events) {
        const auto is_found = [&](const Record& record) { return std::ranges::count(found, record) == 1; };
        const auto count = static_cast<std::size_t>(std::ranges::count_if(*event.records, is_found));
        const bool promised = event.fate == Fate::durable || (event.fate == Fate::committed && after == After::running);
        const std::string state = "step " + std::to_string(step) + " has " + std::to_string(count) + " records";
        if (promised) demand(count == event.records->size(), state + ", and was acknowledged");
        if (site.has(Capability::atomic)) {
            demand(count == 0 || count == event.records->size(), state + ", which is part of an event");
        }
        if (event.fate == Fate::absent) demand(count == 0, state + ", and was discarded or erased");
        accounted += count;
    }
    demand(accounted == found.size(), "the store lists a record that was never written, or one twice");
    check_lookups(site, *backend, found);

    const Record next = made_record("a", 1'000'000, 10);
    save(*backend, {next}, Durability::strict).value();
    demand(backend->reader().value()->find_latest(next.id).value() == next, "a new commit is not the latest");
    backend->verify({}, {}).value();
}

std::size_t Ledger::count(Fate fate) const {
    return std::ranges::count_if(events, [&](const auto& event) { return event.second.fate == fate; });
}

void check_power_cuts(const Site& site, const std::vector<std::pair<Image, Ledger>>& cuts) {
    for (const auto& cut : cuts) {
        lay_image(site.root(), cut.first);
        const Result<void> kept = guarded([&] { cut.second.check(site, After::power_cut); });
        if (!kept) demand(false, kept.error().message + "\nafter a power cut that left:" + describe(cut.first));
    }
}

} // namespace cairn::faults
