#include "harness/expect.hpp"

#include <algorithm>
#include <cstring>
#include <random>

namespace cairn::conformance {
namespace {

std::uint64_t largest_payload = std::numeric_limits<std::uint64_t>::max();

} // namespace

void expect(bool holds, const std::string& expected, const std::string& got) {
    if (!holds) violated(expected, got);
}

void expect_record(const Result<Record>& found, const Record& wanted) {
    if (found && *found == wanted) return;
    std::string got = show(found);
    if (found && got == show(RecordView(wanted))) {
        const auto differs = std::ranges::mismatch(found->payload, wanted.payload).in1;
        got += differs == found->payload.end()
                   ? ", whose id differs further on"
                   : ", whose payload differs at byte " + std::to_string(differs - found->payload.begin());
    }
    violated(show(RecordView(wanted)), got);
}

void expect_records(Records found, Records wanted) {
    const auto by_id = [](const Record& a, const Record& b) { return a.id < b.id; };
    std::stable_sort(found.begin(), found.end(), by_id);
    std::stable_sort(wanted.begin(), wanted.end(), by_id);
    const auto [in_found, in_wanted] = std::ranges::mismatch(found, wanted);
    if (in_found == found.end() && in_wanted == wanted.end()) return;
    const auto describe = [](const Records& all, Records::const_iterator at) {
        return std::to_string(all.size()) + " records; sorted by id alone, number " +
               std::to_string(at - all.begin() + 1) + " is " + (at == all.end() ? "absent" : show(RecordView(*at)));
    };
    violated(describe(wanted, in_wanted), describe(found, in_found));
}

std::vector<char> noise(std::size_t size, std::uint64_t seed) {
    std::mt19937_64 random(seed);
    std::vector<char> bytes(size);
    for (std::size_t at = 0; at < size; at += sizeof(std::uint64_t)) {
        const std::uint64_t word = random();
        std::memcpy(&bytes[at], &word, std::min(sizeof word, size - at));
    }
    return bytes;
}

void limit_payloads(std::uint64_t size) {
    largest_payload = size;
}

Record state(std::string id, std::int64_t step, std::size_t size) {
    size = std::min<std::uint64_t>(size, largest_payload);
    const std::string label = std::to_string(step) + "@" + id;
    std::vector<char> payload = noise(size, std::hash<std::string>{}(label));
    // A failure prints the start of a payload, so that much is readable.
    const std::size_t readable = std::min<std::size_t>(size, 16);
    (label + std::string(readable, '.')).copy(payload.data(), readable);
    return {std::move(id), step, 3600 * (step + 1), std::move(payload), usual_epoch};
}

Records states(int count, std::int64_t step, std::size_t size) {
    Records records(count);
    for (int index = 0; index < count; ++index) records[index] = state("cat-" + std::to_string(index), step, size);
    return records;
}

Record version(std::string id, std::int64_t step, std::int64_t time, std::int64_t epoch, std::string_view payload) {
    return {std::move(id), step, time, {payload.begin(), payload.end()}, epoch};
}

Records joined(Records first, const Records& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Record unwritable() {
    return state(std::string(max_id_size + 1, 'x'), 1);
}

Result<std::unique_ptr<Writer>> try_begin(const Backend& backend, Durability durability, std::int64_t epoch) {
    return backend->writer(std::chrono::system_clock::from_time_t(epoch), durability);
}

std::unique_ptr<Writer> begin(const Backend& backend, const Records& records, Durability durability) {
    auto writer = must(try_begin(backend, durability));
    for (const Record& record : records) must(writer->write(record));
    return writer;
}

Result<void> try_save(const Backend& backend, const Records& records, Durability durability) {
    return guarded([&] {
        const auto writer = try_begin(backend, durability).value();
        for (const Record& record : records) writer->write(record).value();
        return writer->commit();
    });
}

void save(const Backend& backend, const Records& records, Durability durability) {
    must(begin(backend, records, durability)->commit());
}

Result<Record> find(Reader& reader, const Query& query) {
    Record record;
    RecordFiller filler(record);
    return reader.find(query, filler).map([&] { return std::move(record); });
}

Result<Record> find(const Backend& backend, const Query& query, IdPredicate scope) {
    return backend->reader(std::move(scope)).and_then([&](const auto& reader) { return find(*reader, query); });
}

Result<Record> latest(const Backend& backend, std::string_view id) {
    return find(backend, {id});
}

Result<Record> at_step(const Backend& backend, std::string_view id, std::int64_t step) {
    return find(backend, {id, Query::Kind::at_step, step});
}

Result<Record> at_time(const Backend& backend, std::string_view id, std::int64_t time) {
    return find(backend, {id, Query::Kind::at_time, time});
}

std::array<Query, 3> queries_for(const Record& record) {
    return {{{record.id},
             {record.id, Query::Kind::at_step, record.time_step},
             {record.id, Query::Kind::at_time, record.simulation_timestamp}}};
}

void expect_holds(const Backend& backend, const Records& records) {
    const auto reader = must(backend->reader());
    for (const Record& record : records) expect_record(reader->find_at_step(record.id, record.time_step), record);
}

void expect_lacks(const Backend& backend, const Records& records) {
    const auto reader = must(backend->reader());
    for (const Record& record : records)
        expect_error(reader->find_at_step(record.id, record.time_step), Kind::NotFound);
}

RecordVisitor collect(Records& into) {
    return [&into](const StoredRecord& record) {
        into.emplace_back(record);
        return true;
    };
}

Records listed(const Backend& backend, const Filter& filter) {
    Records records;
    must(backend->list(filter, Payloads::read, collect(records)));
    return records;
}

void erase(const Backend& backend, const std::vector<Filter>& filters, Writers writers) {
    must(backend->erase(filters, writers));
}

} // namespace cairn::conformance
