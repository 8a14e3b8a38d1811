// The index and the read paths, at sizes that reach each of their shortcuts.
#include "file_store.hpp"

#include <map>
#include <numeric>

using namespace cairn;
using namespace cairn::test;

namespace {

/// XXH3 multiplies the first two words of a 32-byte input, each XORed with its secret. With the first equal to the
/// secret, the second drops out.
std::string colliding_id(char variant) {
    return std::string("\xb8\xfe\x6c\x39\x23\xa4\x4b\xbe") + std::string(8, variant) + "the same ending.";
}

/// The contract's choice, from every write of the id in order.
const Record* model_winner(const std::vector<Record>& writes, const Query& query) {
    const Record* winner = nullptr;
    const auto rank = [&](const Record& record) {
        return std::pair(query.kind == Query::Kind::latest ? record.time_step : 0, record.checkpoint_epoch);
    };
    for (const Record& record : writes) {
        if (query.kind == Query::Kind::at_step && record.time_step != query.value) continue;
        if (query.kind == Query::Kind::at_time && record.simulation_timestamp != query.value) continue;
        if (!winner || rank(record) >= rank(*winner)) winner = &record;
    }
    return winner;
}

void check_query(Reader& reader, const std::vector<Record>& writes, const Query& query) {
    Record found;
    RecordFiller filler(found);
    const Result<void> result = reader.find(query, filler);
    if (const Record* expected = model_winner(writes, query)) REQUIRE((result && found == *expected));
    else REQUIRE((!result && result.error().kind == Kind::NotFound));
}

void check_against_model(RecordBackend& backend, const std::map<std::string, std::vector<Record>>& model) {
    const auto reader = backend.reader().value();
    for (const auto& [id, writes] : model) {
        std::vector<Query> queries{{id, Query::Kind::latest}};
        for (std::int64_t value = 0; value < 6; ++value) {
            queries.push_back({id, Query::Kind::at_step, value});
            queries.push_back({id, Query::Kind::at_time, value});
        }
        for (const Query& query : queries) check_query(*reader, writes, query);
    }
}

} // namespace

TEST_CASE("lookups agree with a model through reopening, erasing and compacting, even for ids of one hash") {
    for (unsigned seed = 0; seed < 6; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        const auto below = [&](unsigned limit) { return static_cast<std::int64_t>(random() % limit); };
        const FileStore store(seed % 2 == 0 ? R"(, "segment_size": "8KiB")" : R"(, "compression": "zstd")");
        const std::vector<std::string> ids{
            colliding_id('a'), colliding_id('b'), colliding_id('c'), "", "cairn::x", "y"};
        std::map<std::string, std::vector<Record>> model;
        for (const std::string& id : ids) model[id];
        auto backend = store.open();
        // Earlier backends stay open, so their segments stay unsealed among the sealed ones.
        std::vector<Store> earlier;

        for (int round = 0; round < 60; ++round) {
            CAPTURE(round);
            std::vector<Record> records;
            for (std::int64_t count = 1 + below(5); count > 0; --count) {
                records.emplace_back(ids[below(6)], below(5), below(5), bytes(std::to_string(random())), 1 + below(2));
                model[records.back().id].push_back(records.back());
            }
            save_relaxed(backend, records);
            const std::int64_t action = below(12);
            if (action < 3) backend->finalize().value();
            if (action == 3) earlier.push_back(std::exchange(backend, store.open()));
            if (action == 4) backend->compact(Writers::may_be_running).value();
            if (action == 5) {
                earlier.clear();
                Filter filter{.first_step = below(5), .last_step = below(5)};
                if (below(2) == 0) filter.id = ids[below(6)];
                backend->erase({&filter, 1}, Writers::may_be_running).value();
                for (auto& [id, writes] : model)
                    std::erase_if(writes, [&](const Record& r) { return filter.passes(r); });
            }
            check_against_model(*backend, model);
        }
        check_against_model(*store.open(), model);

        // A copy made from the listing gives the same answers, so the listing keeps the write order.
        const FileStore copy;
        save_relaxed(copy.open(), records_in(backend));
        check_against_model(*copy.open(), model);
        for (const std::string& id : ids) {
            std::vector<Record> of_id = records_in(backend);
            std::erase_if(of_id, [&](const Record& record) { return record.id != id; });
            CHECK(records_in(backend, {.id = id}) == of_id);
        }
    }
}

TEST_CASE("a restore in saved order never takes the next record where another one wins") {
    for (unsigned seed = 0; seed < 24; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        const auto below = [&](unsigned limit) { return static_cast<std::int64_t>(random() % limit); };
        const FileStore store;
        std::map<std::string, std::vector<Record>> model;
        std::vector<std::string> ids;
        for (std::size_t id = 0; id < 120; ++id) ids.push_back(numbered_id(id));
        const auto save_range = [&](const Store& backend, std::int64_t first, std::int64_t end, std::int64_t step) {
            std::vector<Record> records;
            const std::int64_t epoch = 1 + below(3);
            const std::int64_t time = seed % 4 == 0 ? below(2) : step;
            for (std::int64_t id = first; id < end; ++id) {
                records.emplace_back(ids[id], step, time, bytes(std::to_string(random())), epoch);
                model[ids[id]].push_back(records.back());
            }
            save_relaxed(backend, records);
        };
        // Ranks save a share each, and then a few ids again: theirs or another's, at any step and epoch.
        const std::int64_t ranks = 1 + below(4);
        for (std::int64_t rank = 0; rank < ranks; ++rank) {
            const auto backend = store.open();
            for (std::int64_t step = 0; step < 3; ++step) {
                save_range(backend, 120 * rank / ranks, 120 * (rank + 1) / ranks, step);
            }
            const std::int64_t first = below(110);
            save_range(backend, first, first + 10, 1 + below(rank % 2 == 0 ? 2 : 3));
        }
        const auto reader = store.open()->reader().value();
        for (const Query::Kind kind : {Query::Kind::latest, Query::Kind::at_step, Query::Kind::at_time}) {
            for (std::int64_t value = 0; value < 3; ++value) {
                for (const std::string& id : ids) check_query(*reader, model[id], {id, kind, value});
            }
        }
    }
}

TEST_CASE("the colliding ids do share a hash") {
    // The index holds the hash, so the same bytes turn up in it for both ids and not for a third.
    const auto entry_hash = [](const std::string& id) {
        const FileStore store;
        save_relaxed(store.open(), {state(id, 0)});
        const std::string segment = read_file(store.files(".cairn").at(0));
        return segment.substr(48 + 48 + id.size() + 100 + 8 + 8, 8);
    };
    CHECK(entry_hash(colliding_id('a')) == entry_hash(colliding_id('b')));
    CHECK(entry_hash(colliding_id('a')) != entry_hash(std::string(32, 'a')));
}

TEST_CASE("records of every size read back in any order") {
    for (const char* options : {"", R"(, "helper_thread": false, "read_cache": 0)", R"(, "compression": "lz4")"}) {
        CAPTURE(options);
        std::mt19937 random(4);
        const FileStore store(options);
        std::vector<Record> records;
        for (std::size_t id = 0; id < 20'000; ++id) {
            const std::size_t size = id % 2500 == 7 ? random() % 3'000'000 : random() % (id % 200 == 0 ? 150'000 : 400);
            records.push_back(state(numbered_id(id), 1, size));
        }
        save_relaxed(store.open(), records);
        const auto backend = store.open();
        CHECK(records_in(backend) == records);

        const auto reader = backend->reader().value();
        const auto reads_back = [&](const Record& record) { return reader->find_latest(record.id).value() == record; };
        CHECK(std::ranges::all_of(records, reads_back));
        std::ranges::shuffle(records, random);
        if (mentions(options, "lz4")) records.resize(2000);
        CHECK(std::ranges::all_of(records, reads_back));
    }
}

TEST_CASE("dropping older steps from the page cache loses nothing") {
    const FileStore store(R"(, "segment_size": "16MiB")");
    const auto step_of = [](std::int64_t step) {
        std::vector<Record> records;
        for (std::size_t id = 0; id < 200; ++id) records.push_back(state(numbered_id(id), step, 30'000));
        return records;
    };
    const auto backend = store.open();
    for (std::int64_t step = 0; step < 10; ++step) save_relaxed(backend, step_of(step));
    for (std::int64_t step = 0; step < 10; ++step) {
        CHECK(records_in(backend, {.first_step = step, .last_step = step}) == step_of(step));
    }
}

TEST_CASE("refresh finds small commits that did not make the file grow") {
    const FileStore store;
    const auto writing = store.open();
    const auto reading = store.open();
    for (std::int64_t step = 0; step < 60; ++step) {
        save_relaxed(writing, {state("a", step)});
        reading->refresh().value();
        REQUIRE(reading->reader().value()->find_latest("a").value().time_step == step);
    }
    writing->finalize().value();
    verify(store.open()).value();
}

TEST_CASE("compression shrinks a store, and stays when it is compacted without the option") {
    const FileStore plain;
    const FileStore packed(R"(, "compression": "zstd")");
    std::vector<Record> records;
    for (std::size_t id = 0; id < 500; ++id) records.push_back(state(numbered_id(id), 1, 2000));
    save_relaxed(plain.open(), records);
    save_relaxed(packed.open(), records);
    save_relaxed(packed.open(), {state("one more", 2)});
    open_store("file:" + packed.path())->compact(Writers::may_be_running).value();
    REQUIRE(packed.files(".cairn").size() == 1);
    CHECK(4 * file_size(packed.files(".cairn")[0]) < file_size(plain.files(".cairn").at(0)));
    CHECK(records_in(packed.open(), {.last_step = 1}) == records);
}

TEST_CASE("a Reader whose segment was compacted away fails until a refresh, and never gives an older record") {
    const FileStore store;
    for (std::int64_t step = 1; step <= 3; ++step) save_relaxed(store.open(), {state("a", step)});
    const auto backend = store.open();
    const auto reader = backend->reader().value();
    store.open()->compact(Writers::may_be_running).value();
    check_error(reader->find_latest("a"), Kind::IOError, "has gone");
    backend->refresh().value();
    CHECK(backend->reader().value()->find_latest("a").value() == state("a", 3));
}

TEST_CASE("a folder of other files is refused, but clutter and files beside a store are left alone") {
    const FileStore store;
    write_file(store.path() + "/.gitkeep", "");
    CHECK_FALSE(store.open()->exists().value());
    write_file(store.path() + "/notes.txt", "mine");
    const auto before = read_tree(store.path());
    check_error(store.open()->writer({}, Durability::strict), Kind::IOError, "notes.txt");
    CHECK(read_tree(store.path()) == before);

    std::filesystem::remove(store.path() + "/notes.txt");
    save_relaxed(store.open(), {state("a", 1)});
    write_file(store.path() + "/notes.cairn", "mine");
    const Filter everything;
    store.open()->erase({&everything, 1}, Writers::stopped).value();
    CHECK(read_file(store.path() + "/notes.cairn") == "mine");
    check_error(store.open()->reader().value()->find_latest("a"), Kind::NotFound);
}
