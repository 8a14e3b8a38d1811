#include "common/batcher.hpp"

#include "support/results.hpp"

#include <thread>

namespace cairn::common {
namespace {

using namespace std::chrono_literals;
using Parts = std::vector<std::string>;

/// Notes each part as the ids that it holds, with `+` between batches.
struct Notes final : BatchSink {
    Parts parts;
    std::string under_way;
    bool broken = false;

    void append(const Batch& batch) override {
        if (!under_way.empty()) under_way += '+';
        for (std::size_t row = 0; row < batch.size(); ++row) under_way += batch.columns().id(row);
    }
    void publish() override {
        if (broken) fail(io_error("no space"));
        parts.push_back(std::exchange(under_way, {}));
    }
    void abandon() noexcept override { under_way.clear(); }
};

struct RoomForThree {
    Notes sink;
    Batcher batcher{{3000, 1h}, sink};

    void add(std::string_view ids) {
        for (const char& id : ids) batcher.add({{&id, 1}, 1, 2, std::vector<char>(1000, id), 3});
    }
    void commit(std::string_view ids, Durability durability = Durability::relaxed) {
        add(ids);
        batcher.commit(durability);
    }
};

std::string ids_in(const Batch& batch) {
    std::string ids;
    batch.list({}, Payloads::read, [&](const StoredRecord& record) {
        CHECK(test::text_of(record) == std::string(1000, record.id.front()));
        ids += record.id;
        return true;
    });
    return ids;
}

TEST_CASE_FIXTURE(RoomForThree, "relaxed commits are readable at once, and leave together when the batch is full") {
    commit("a");
    const Batch early = batcher.pending();
    commit("b");
    CHECK(sink.parts.empty());
    CHECK(ids_in(batcher.pending()) == "ab");
    commit("c");
    commit("d");
    CHECK(sink.parts == Parts{"abc"});
    CHECK(ids_in(batcher.pending()) == "d");
    CHECK(ids_in(early) == "a");
}

TEST_CASE_FIXTURE(RoomForThree, "a strict commit takes earlier ones along") {
    commit("a");
    commit("b", Durability::strict);
    commit("", Durability::strict);
    CHECK(sink.parts == Parts{"ab"});
}

TEST_CASE_FIXTURE(RoomForThree, "a flush leaves out the event under way") {
    commit("a");
    add("b");
    batcher.flush();
    commit("c");
    CHECK(sink.parts == Parts{"a"});
    CHECK(ids_in(batcher.pending()) == "bc");
}

TEST_CASE_FIXTURE(RoomForThree, "an event larger than the memory goes out in pieces, as one part or not at all") {
    commit("a");
    add("bcdefgh");
    batcher.flush();
    CHECK(sink.parts == Parts{"a"});
    SUBCASE("committed") {
        commit("");
        CHECK(sink.parts == Parts{"a", "bcd+efg+h"});
    }
    SUBCASE("discarded") {
        batcher.discard();
        commit("z", Durability::strict);
        CHECK(sink.parts == Parts{"a", "z"});
    }
}

TEST_CASE_FIXTURE(RoomForThree, "a failed flush loses only the event that it failed") {
    commit("a");
    sink.broken = true;
    CHECK_THROWS_AS(commit("b", Durability::strict), RaisedError);
    batcher.discard();
    CHECK_THROWS_AS(batcher.flush(), RaisedError);
    CHECK(ids_in(batcher.pending()) == "a");
    sink.broken = false;
    batcher.flush();
    CHECK(sink.parts == Parts{"a"});
}

TEST_CASE("a commit flushes those that have waited too long") {
    Notes sink;
    Batcher batcher({1 << 20, 5ms}, sink);
    for (const char* id : {"a", "b"}) {
        batcher.add({id, 1, 2, {}, 3});
        batcher.commit(Durability::relaxed);
        std::this_thread::sleep_for(6ms);
    }
    CHECK(sink.parts == Parts{"ab"});
}

} // namespace
} // namespace cairn::common
