// Each byte of a small store is changed, and each file cut at each length.
#include "tools/sabotage.hpp"
#include "tools/site.hpp"

#include <doctest/doctest.h>

#include <algorithm>

namespace cairn::faults {
namespace {

/// Has a merged file, a sealed one with two steps, and one whose writer was killed after a strict commit.
struct SmallStore {
    Site site;
    std::vector<Record> records;
    Image image;

    explicit SmallStore(const Subject& subject) : site(subject) {
        const Backend backend = site.open().value();
        const auto add = [&](std::int64_t step, const std::vector<std::string>& ids) {
            std::vector<Record> event;
            for (const std::string& id : ids) event.push_back(made_record(id, step, id == "empty" ? 0 : 40));
            save(*backend, event, Durability::strict).value();
            records.insert(records.end(), event.begin(), event.end());
        };
        add(1, {"a", "b", "old"});
        backend->finalize().value();
        add(2, {"a", "empty"});
        backend->compact(Writers::stopped).value();
        add(3, {"a", "b"});
        add(4, {"b", "c"});
        backend->finalize().value();
        add(5, {"a"});
        add(6, {"a", "d"});
        image = take_image(site.root());
    }

    bool is_latest(const Record& record) const {
        return std::ranges::none_of(
            records, [&](const Record& other) { return other.id == record.id && other.time_step > record.time_step; });
    }

    /// Returns whether every answer was there.
    bool check_lookups(RecordBackend& backend) const {
        bool complete = true;
        const auto reader = backend.reader().value();
        const auto right_or_corrupted = [&](const Result<Record>& found, const Record& wanted) {
            if (found) demand(*found == wanted, "a lookup of " + wanted.id + " gave the wrong record");
            else demand_kind(found.error(), Kind::Corrupted);
            complete = complete && found;
        };
        for (const Record& record : records) {
            right_or_corrupted(reader->find_at_step(record.id, record.time_step), record);
            right_or_corrupted(reader->find_at_simulation_timestamp(record.id, record.simulation_timestamp), record);
            if (is_latest(record)) right_or_corrupted(reader->find_latest(record.id), record);
        }
        demand(!reader->find_latest("stranger"), "an id that was never written is found");
        return complete;
    }

    std::vector<Record> check_list(RecordBackend& backend, const Filter& filter, bool may_be_damaged) const {
        std::vector<Record> found;
        const auto whole = backend.list(filter, Payloads::read, [&](const StoredRecord& record) {
            found.emplace_back(record);
            return true;
        });
        for (const Record& record : found) demand(std::ranges::count(records, record) == 1, "list gave a wrong record");
        const auto expected =
            std::ranges::count_if(records, [&](const Record& record) { return filter.passes(record); });
        if (!may_be_damaged) whole.value();
        else if (whole) demand(std::ssize(found) == expected, "list left out a record in silence");
        else demand_kind(whole.error(), Kind::Corrupted);
        return found;
    }

    /// Lays the store with other bytes in one file, reads it in every way, and repairs it.
    void check(const std::string& name, const std::string& bytes, bool must_show) const {
        Image damaged = image;
        damaged[name] = bytes;
        lay_image(site.root(), damaged);
        const Saboteur quick_syncs;
        const Exposure exposure(quick_syncs);
        const Backend backend = site.open().value();
        const bool answered = check_lookups(*backend);
        check_list(*backend, {.id = "a"}, true);
        const std::vector<Record> whole = check_list(*backend, {}, true);

        bool located = false;
        const std::string file = std::filesystem::path(name).filename();
        const auto verified = backend->verify({}, [&](const Damage& damage) {
            located = true;
            demand(damage.message.find(file) != std::string_view::npos, "verify blames another file");
        });
        if (verified) return demand(answered && whole.size() == records.size() && !must_show, "verify found nothing");
        demand_kind(verified.error(), Kind::Corrupted);
        demand(located, "verify did not say where");

        demand(backend->repair(Writers::stopped, RepairMode::apply, {}).value().files_removed == 1, "one file to go");
        backend->verify({}, {}).value();
        const std::vector<Record> kept = check_list(*backend, {}, false);
        demand(std::ranges::is_permutation(kept, whole), "repair did not keep just what was whole");
        demand(take_image(site.root()).at(name + ".damaged") == bytes, "repair changed the damaged file");
    }
};

/// A power cut can tear one of an unsealed segment's two marks, so a fault in only one is no damage.
bool is_in_a_mark(const std::string& name, std::size_t offset) {
    return name.ends_with(".synced") && offset >= 16 && offset < 48;
}

TEST_CASE("damage: a flipped bit or a cut gives the right answer or Corrupted, and repair keeps the rest") {
    for (const Subject& subject : subjects({"file", "hdf5", "s3", "tiered"})) {
        const SmallStore store(subject);
        const bool is_ours = subject.plugin() != "hdf5";
        const std::size_t quick_stride = subject.name == "file"       ? 1
                                         : subject.plugin() == "file" ? 5
                                         : is_ours                    ? 41
                                                                      : 401;
        const std::size_t stride = std::max<std::size_t>(quick_stride / effort(), 1);
        const std::size_t bits = subject.plugin() == "file" ? std::min<std::size_t>(effort(), 8) : 1;
        std::size_t flips = 0;
        std::size_t cuts = 0;
        for (const auto& file : store.image) {
            const std::string& name = file.first;
            for (std::size_t at = seed() % stride; at < file.second.size(); at += stride, ++cuts) {
                INFO(name, " at byte ", at);
                store.check(name, file.second.substr(0, at), is_ours);
                for (std::size_t bit = 0; bit < bits; ++bit, ++flips) {
                    std::string bytes = file.second;
                    bytes[at] = static_cast<char>(bytes[at] ^ (1 << (at + seed() + bit) % 8));
                    INFO("with a flipped bit");
                    store.check(name, bytes, is_ours && !is_in_a_mark(name, at));
                }
            }
        }
        tally(subject.name, flips, "flipped bits");
        tally(subject.name, cuts, "cuts");
    }
}

TEST_CASE("damage: a file that shrinks or goes under a Reader gives the right record or an error") {
    for (const Subject& subject : subjects({"file", "hdf5", "tiledb"})) {
        const SmallStore store(subject);
        std::size_t tries = 0;
        std::size_t files = 0;
        for (const auto& file : store.image) {
            const std::size_t size = file.second.size();
            if (subject.is_slow() && effort() == 1 && files++ % 13 != 0) continue;
            for (std::size_t keep = 0; keep < size; keep += size / (subject.is_slow() ? 2 : 16) + 1, ++tries) {
                INFO(file.first, " cut to ", keep);
                lay_image(store.site.root(), store.image);
                const auto reader = store.site.open(Access::read_only).value()->reader().value();
                if (tries % 2 == 0) reader->find_latest("b").value();
                if (keep == 0) std::filesystem::remove(store.site.root() / file.first);
                else std::filesystem::resize_file(store.site.root() / file.first, keep);
                for (const Record& record : store.records) {
                    const auto found = store.is_latest(record) ? reader->find_latest(record.id)
                                                               : reader->find_at_step(record.id, record.time_step);
                    REQUIRE((found ? *found == record : found.error().kind != Kind::NotFound));
                }
            }
        }
        tally(subject.name, tries, "files cut or deleted under a Reader");
    }
}

} // namespace
} // namespace cairn::faults
