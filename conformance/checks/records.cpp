// What comes back is what went in, and the right record answers.
#include "checks/groups.hpp"

#include <cairn/text.hpp>

#include <algorithm>
#include <numeric>

namespace cairn::conformance {
namespace {

using namespace std::string_literals;
using Limits = std::numeric_limits<std::int64_t>;

constexpr std::array<std::int64_t, 8> extremes{Limits::min(),   Limits::min() + 1, -1,           0, 1LL << 32,
                                               (1LL << 53) + 1, Limits::max() - 1, Limits::max()};

/// Runs `test` on `backend`, and again on the reopened store: memory may be right where the stored form is not.
void now_and_reopened(const Trial& trial, Backend backend, const std::function<void(const Backend&)>& test) {
    test(backend);
    if (!trial.has(Capability::persistent)) return;
    must(backend->finalize());
    backend.reset();
    test(trial.open());
}

void expect_round_trip(const Trial& trial, const Records& records) {
    now_and_reopened(trial, trial.open_with(records), [&](const Backend& backend) {
        const auto reader = must(backend->reader());
        for (const Record& record : records) {
            for (const Query& query : queries_for(record)) expect_record(find(*reader, query), record);
        }
    });
}

void expect_ids_kept(const Trial& trial, const std::vector<std::string>& ids) {
    Records records;
    for (const std::string& id : ids) records.push_back(version(id, 1, 1, 1, std::to_string(records.size())));
    expect_round_trip(trial, records);
}

void expect_winner(const Trial& trial, const std::vector<Records>& events, const std::vector<Query>& queries,
                   const Record& winner) {
    Backend written = trial.open();
    for (const Records& event : events) save(written, event);
    now_and_reopened(trial, std::move(written), [&](const Backend& backend) {
        for (const Query& query : queries) expect_record(find(backend, query), winner);
    });
}

void expect_wins_all(const Trial& trial, const std::vector<Records>& events, const Record& winner) {
    const auto queries = queries_for(winner);
    expect_winner(trial, events, {queries.begin(), queries.end()}, winner);
}

void round_trip(const Trial& trial) {
    expect_round_trip(trial, {version("cat-1:cfe", 7, 1'450'000'000, 1'700'000'000, "state")});
}

void awkward_ids(const Trial& trial) {
    expect_ids_kept(trial, {"a",    "a\0b"s, "a\0c"s, "\0"s,   "\xff\xfe", "\xc3",         "a/b",
                            "a//b", "/",     ".",     "..",    "a\\b",     "a\nb",         "'\";--",
                            "%s%n", "*",     "_",     "a%2Fb", "{{rank}}", "\xe6\xb0\xb4", "cairn::x"});
}

void similar_ids(const Trial& trial) {
    expect_ids_kept(trial, {"cat-1", "CAT-1", "cat-1 ", " cat-1", "cat-10", "cat-1:", "cat-01", "1", "01", "1.0",
                            "\xc3\xa9", "e\xcc\x81"});
}

void longest_ids(const Trial& trial) {
    const std::string start(max_id_size - 1, 'x');
    expect_ids_kept(trial, {start, start + "a", start + "b"});
}

void overlong_id(const Trial& trial) {
    expect_error(begin(trial.open())->write(unwritable()), Kind::IOError);
}

void unterminated_ids(const Trial& trial) {
    const Backend backend = trial.open();
    const Record record = state("cat", 1);
    RecordView view = record;
    view.id = std::string_view("cat-1").substr(0, 3);
    const auto writer = begin(backend);
    must(writer->write(view));
    must(writer->commit());
    expect_record(latest(backend, std::string_view("cat-2").substr(0, 3)), record);
}

void ids_are_not_paths(const Trial& trial) {
    // Should one escape the store, it still has the scratch name, and so is found and removed.
    trial.fill({state("telltale", 1), state("../" + trial.scratch() + "telltale", 1)});
    for (const auto& entry : trial.entries()) {
        expect(entry.filename().string().find("telltale") == std::string::npos, "no file named after an id",
               printable(entry.string()));
    }
}

void many_ids(const Trial& trial) {
    const Records records = states(3000, 1, 100);
    now_and_reopened(trial, trial.open_with(records), [&](const Backend& backend) { expect_holds(backend, records); });
}

void awkward_payloads(const Trial& trial) {
    std::vector<char> every_byte(256);
    std::iota(every_byte.begin(), every_byte.end(), char{});
    Records records{{"every byte", 1, 1, every_byte, 1}, {"zeros", 1, 1, std::vector<char>(5000), 1}};
    for (const std::size_t size : {1, 255, 256, 4095, 4096, 4097, 65535, 65536, 262144, 262145}) {
        records.push_back(state("size " + std::to_string(size), 1, size));
    }
    std::erase_if(records, [&](const Record& record) { return record.payload.size() > trial.traits().max_payload; });
    expect_round_trip(trial, records);
}

void large_payload(const Trial& trial) {
    expect_round_trip(trial, {state("before", 1), state("large", 1, (17 << 20) + 1), state("after", 1)});
}

void payload_limit(const Trial& trial) {
    const std::uint64_t limit = trial.traits().max_payload;
    if (limit >= 1ULL << 36) skip("it declares no max_payload that a process could exceed");
    // Pages that are never touched cost nothing.
    const void* zeros = mmap(nullptr, limit + 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (zeros == MAP_FAILED) skip("this process cannot map a payload over the limit");
    const RecordView record("a", 1, 1, {static_cast<const char*>(zeros), limit + 1});
    expect_error(begin(trial.open())->write(record), Kind::IOError);
}

void expect_extremes_kept(const Trial& trial, std::int64_t Record::*field) {
    Records records;
    for (const std::int64_t value : extremes) {
        records.push_back(state(std::to_string(value), 1));
        records.back().*field = value;
    }
    std::erase_if(records, [](const Record& record) { return record.checkpoint_epoch == 0; });
    expect_round_trip(trial, records);
}

void writer_epoch(const Trial& trial) {
    const Backend backend = trial.open();
    for (const std::int64_t epoch : {1'700'000'000LL, 5'000'000'000LL}) {
        const auto writer = must(try_begin(backend, Durability::relaxed, epoch));
        must(writer->write(version("a", 1, 1, 0, "x")));
        must(writer->commit());
        expect_record(latest(backend, "a"), version("a", 1, 1, epoch, "x"));
    }
}

void bytes_are_copied(const Trial& trial) {
    const Backend backend = trial.open();
    const Records originals{state("small", 1), state("large", 1, 1 << 20)};
    Records lent = originals;
    const auto writer = begin(backend, lent);
    note("the caller overwrites its ids and payloads");
    for (Record& record : lent) {
        std::ranges::fill(record.id, '#');
        std::ranges::fill(record.payload, '#');
    }
    must(writer->commit());
    expect_holds(backend, originals);
}

void highest_step(const Trial& trial) {
    const Record winner = version("a", 256, 100, 1, "highest step");
    expect_winner(trial, {{state("a", 9), winner}, {state("a", -3), state("a", 255)}}, {{"a"}}, winner);
}

void step_before_epoch(const Trial& trial) {
    const Record winner = version("a", 2, 200, 1, "higher step");
    expect_winner(trial, {{winner}, {version("a", 1, 100, 9, "higher epoch")}}, {{"a"}}, winner);
}

void expect_exact(const Trial& trial, Query::Kind kind, std::int64_t Record::*field) {
    const Records records{state("a", 10), state("a", 20), state("a", 30)};
    const Backend backend = trial.open_with(records);
    for (const Record& record : records) {
        expect_record(find(backend, {"a", kind, record.*field}), record);
        for (const int off : {-1, 1}) expect_error(find(backend, {"a", kind, record.*field + off}), Kind::NotFound);
    }
}

void higher_epoch(const Trial& trial) {
    const Record winner = version("a", 1, 100, 256, "highest epoch");
    expect_wins_all(trial, {{version("a", 1, 100, 2, "first")}, {winner}, {version("a", 1, 100, -5, "last")}}, winner);
}

void later_write(const Trial& trial) {
    const Record winner = version("a", 1, 100, 1, "b, last");
    expect_wins_all(trial, {{version("a", 1, 100, 1, "c, first")}, {version("a", 1, 100, 1, "a, second"), winner}},
                    winner);
}

void time_ignores_step(const Trial& trial) {
    const Record winner = version("a", 1, 100, 2, "later write");
    expect_winner(trial, {{version("a", 5, 100, 1, "lower epoch"), version("a", 4, 100, 2, "earlier write")}, {winner}},
                  {{"a", Query::Kind::at_time, 100}}, winner);
}

void outranked_is_kept(const Trial& trial) {
    const Record first_run = version("a", 1, 100, 1, "first run");
    expect_winner(trial, {{first_run}, {version("a", 1, 200, 2, "rerun"), version("a", 1, 300, 1, "other time")}},
                  {{"a", Query::Kind::at_time, 100}}, first_run);
}

void later_process(const Trial& trial) {
    for (const char* payload : {"b", "d", "a", "c"}) {
        const Record record = version("a", 1, 100, 1, payload);
        in_new_process([&] { trial.fill({record}); });
        in_new_process([&] { expect_record(latest(trial.open(), "a"), record); });
    }
}

} // namespace

Groups record_checks() {
    return {
        {"fields",
         "Records come back unchanged",
         {{"round-trip", "Each of the three lookups returns all five fields.", any_backend, round_trip},
          {"empty-payload", "A payload may be empty.", any_backend,
           [](const Trial& trial) { expect_round_trip(trial, {state("a", 1, 0)}); }},
          {"awkward-payloads", "A payload is any bytes, of any size.", any_backend, awkward_payloads},
          {"large-payload", "A payload of 17 MiB, or of max_payload if less, comes back whole.", any_backend,
           large_payload},
          {"payload-limit", "A payload over max_payload is refused by write, with IOError.", any_backend,
           payload_limit},
          {"extreme-steps", "A step is any int64_t.", any_backend,
           [](const Trial& trial) { expect_extremes_kept(trial, &Record::time_step); }},
          {"extreme-times", "A time is any int64_t.", any_backend,
           [](const Trial& trial) { expect_extremes_kept(trial, &Record::simulation_timestamp); }},
          {"own-epoch", "A record's own epoch, any but 0, is kept.", any_backend,
           [](const Trial& trial) { expect_extremes_kept(trial, &Record::checkpoint_epoch); }},
          {"writer-epoch", "An epoch of 0 becomes the Writer's.", any_backend, writer_epoch},
          {"bytes-are-copied", "write is done with the caller's bytes when it returns.", any_backend,
           bytes_are_copied}}},
        {"ids",
         "Ids are verbatim bytes",
         {{"awkward", "An id may hold NUL, slashes, dots, quotes and broken UTF-8.", any_backend, awkward_ids},
          {"similar", "Ids that differ in case, spaces or spelling are different ids.", any_backend, similar_ids},
          {"empty", "An id may be empty.", any_backend,
           [](const Trial& trial) {
               expect_ids_kept(trial, {"", "a"});
           }},
          {"longest", "Every byte of a 65,535-byte id counts.", any_backend, longest_ids},
          {"overlong", "A longer id is refused by write, with IOError.", any_backend, overlong_id},
          {"unterminated", "An id ends at its size, not at a NUL.", any_backend, unterminated_ids},
          {"not-paths", "An id never becomes a file's name.", on_disk, ids_are_not_paths},
          {"many", "Thousands of ids in one event are all kept apart.", any_backend, many_ids}}},
        {"winner",
         "Which record wins",
         {{"highest-step", "find_latest takes the highest step, whatever the time or write order.", any_backend,
           highest_step},
          {"step-before-epoch", "For find_latest, a higher step beats a higher epoch.", any_backend, step_before_epoch},
          {"exact-step", "find_at_step matches that step, never a near one.", any_backend,
           [](const Trial& trial) { expect_exact(trial, Query::Kind::at_step, &Record::time_step); }},
          {"exact-time", "find_at_simulation_timestamp matches that time, never a near one.", any_backend,
           [](const Trial& trial) { expect_exact(trial, Query::Kind::at_time, &Record::simulation_timestamp); }},
          {"higher-epoch", "Among matches the higher epoch wins, even if written earlier.", any_backend, higher_epoch},
          {"later-write", "Among equal epochs the later write wins, within an event too.", any_backend, later_write},
          {"time-ignores-step", "Among matches by time, the step plays no part.", any_backend, time_ignores_step},
          {"outranked-is-kept", "A rerun does not destroy the versions that it outranks.", any_backend,
           outranked_is_kept},
          {"later-process", "A process writes later than all that it found in the store.", persistent,
           later_process}}}};
}

} // namespace cairn::conformance
