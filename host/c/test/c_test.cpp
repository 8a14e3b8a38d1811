#include "../../src/bmi.h"
#include "support/files.hpp"

#include <cairn/cairn.h>

#include <doctest/doctest.h>

#include <array>
#include <string>
#include <vector>

using namespace cairn::test;

namespace {

std::string text(cairn_bytes bytes) {
    return {bytes.data, bytes.size};
}

bool error_has(const char* part) {
    return std::string(cairn_last_error()).find(part) != std::string::npos;
}

struct Store {
    Store() { REQUIRE(cairn_open(name.c_str(), CAIRN_READ_WRITE, &store) == CAIRN_OK); }
    ~Store() { CHECK(cairn_close(store) == CAIRN_OK); }

    cairn_writer* begin() const {
        cairn_writer* writer = nullptr;
        REQUIRE(cairn_begin(store, CAIRN_RELAXED, &writer) == CAIRN_OK);
        return writer;
    }

    std::vector<std::string> listed(const cairn_filter* filter = nullptr) const {
        std::vector<std::string> all;
        const auto note = [](void* context, const cairn_record* record) -> int32_t {
            static_cast<decltype(all)*>(context)->push_back(text(record->payload));
            return 1;
        };
        REQUIRE(cairn_list(store, filter, 1, note, &all) == CAIRN_OK);
        return all;
    }

    TempFolder folder;
    std::string name = "file:" + folder / "store";
    cairn_store* store = nullptr;
};

} // namespace

TEST_CASE_FIXTURE(Store, "records come back through a lookup, a read and a listing") {
    const cairn_bytes id{"a\0b", 3};
    const cairn_record second{id, 2, 20, 77, {"two!", 4}, 0};
    cairn_writer* writer = begin();
    CHECK(cairn_write(writer, id, 1, 10, "one", 3) == CAIRN_OK);
    CHECK(cairn_write_record(writer, &second) == CAIRN_OK);
    CHECK(cairn_write(writer, cairn_id("outside"), 5, 50, nullptr, 0) == CAIRN_OK);
    REQUIRE(cairn_commit(writer) == CAIRN_OK);

    cairn_reader* reader = nullptr;
    const auto short_ids = [](void* /*context*/, cairn_bytes tested) -> int32_t { return tested.size < 4; };
    REQUIRE(cairn_open_reader(store, short_ids, nullptr, &reader) == CAIRN_OK);
    cairn_record found;
    cairn_query query{id, CAIRN_LATEST, 0};
    REQUIRE(cairn_find(reader, &query, &found) == CAIRN_OK);
    CHECK((text(found.id) == text(id) && text(found.payload) == "two!" && found.time == 20 && found.epoch == 77));

    std::string memory = "---";
    CHECK(cairn_read(reader, &query, memory.data(), 3, nullptr) == CAIRN_IO_ERROR);
    CHECK((memory == "---" && error_has("has 4 bytes")));
    query = {id, CAIRN_AT_TIME, 10};
    REQUIRE(cairn_read(reader, &query, memory.data(), 3, &found) == CAIRN_OK);
    CHECK((memory == "one" && found.step == 1));
    query = {cairn_id("outside"), CAIRN_AT_STEP, 5};
    CHECK(cairn_find(reader, &query, &found) == CAIRN_NOT_FOUND);
    query.kind = 9;
    CHECK(cairn_find(reader, &query, &found) == CAIRN_IO_ERROR);
    CHECK(cairn_close_reader(reader) == CAIRN_OK);

    const cairn_filter filter{&id, 0, 9, nullptr};
    CHECK(listed(&filter) == std::vector<std::string>{"one", "two!"});
}

TEST_CASE_FIXTURE(Store, "a write that failed unchecked fails the commit, and a discard is silent") {
    cairn_writer* writer = begin();
    cairn_write(writer, cairn_id("a"), 1, 1, nullptr, 8);
    cairn_write(writer, cairn_id("b"), 1, 1, "b", 1);
    CHECK(cairn_commit(writer) == CAIRN_IO_ERROR);
    writer = begin();
    cairn_write(writer, cairn_id("c"), 1, 1, "c", 1);
    cairn_discard(writer);
    CHECK(listed().empty());
}

TEST_CASE_FIXTURE(Store, "a failed open gives a null handle, which every call refuses") {
    cairn_store* none = store;
    CHECK(cairn_open("fiel:x", CAIRN_READ_WRITE, &none) == CAIRN_IO_ERROR);
    CHECK((none == nullptr && error_has("no plugin 'fiel'")));
    cairn_writer* writer = nullptr;
    CHECK(cairn_begin(none, CAIRN_STRICT, &writer) == CAIRN_IO_ERROR);
    CHECK(cairn_write(writer, cairn_id("a"), 1, 1, "", 0) == CAIRN_IO_ERROR);
    CHECK(cairn_commit(writer) == CAIRN_IO_ERROR);
    CHECK(cairn_save(nullptr, 1, 1) == CAIRN_IO_ERROR);
    CHECK(cairn_close(none) == CAIRN_OK);

    REQUIRE(cairn_open(name.c_str(), CAIRN_READ_ONLY, &none) == CAIRN_OK);
    CHECK(cairn_begin(none, CAIRN_STRICT, &writer) == CAIRN_IO_ERROR);
    CHECK(cairn_close(none) == CAIRN_OK);
}

TEST_CASE_FIXTURE(Store, "the coordinator saves and restores memory, a participant and a BMI model") {
    std::array<int, 2> soil{1, 2};
    std::string notes = "wet";
    const cairn_participant participant{&notes,
                                        [](void* context, cairn_bytes* state) {
                                            *state = cairn_id(static_cast<std::string*>(context)->c_str());
                                            return state->size == 0 ? 7 : 0;
                                        },
                                        [](void* context, cairn_bytes state) {
                                            *static_cast<std::string*>(context) = text(state);
                                            return 0;
                                        }};
    std::int64_t level = 42;
    Bmi model{};
    model.data = &level;
    model.get_value = [](Bmi* self, const char* variable, void* value) {
        const bool is_size = std::string(variable) == "serialization_size";
        *static_cast<std::int64_t*>(value) = is_size ? 8 : *static_cast<std::int64_t*>(self->data);
        return 0;
    };
    model.set_value = [](Bmi* self, const char* variable, void* value) {
        if (std::string(variable) == "serialization_state") memcpy(self->data, value, 8);
        return 0;
    };

    cairn_coordinator* run = nullptr;
    REQUIRE(cairn_open_coordinator(name.c_str(), nullptr, &run) == CAIRN_OK);
    cairn_add_memory(run, cairn_id("soil"), soil.data(), sizeof soil);
    cairn_add(run, cairn_id("notes"), participant);
    cairn_add_bmi(run, cairn_id("model"), &model);
    cairn_outcome outcome{1, 1};
    REQUIRE(cairn_step(run, 3, 30, &outcome) == CAIRN_OK);
    CHECK(outcome.saved == 0);
    REQUIRE(cairn_finish(run) == CAIRN_OK);

    soil = {};
    notes = "";
    level = 0;
    CHECK(cairn_save(run, 4, 40) == CAIRN_IO_ERROR);
    CHECK(error_has("'notes': its function returned 7"));
    cairn_resumed resumed{};
    REQUIRE(cairn_restore(run, 0, 0, &resumed) == CAIRN_OK);
    CHECK((resumed.step == 3 && resumed.time == 30 && resumed.fresh == 0 && resumed.ranks == 1));
    CHECK((soil[1] == 2 && notes == "wet" && level == 42));

    cairn_add_memory(run, cairn_id("unallocated"), nullptr, 8);
    CHECK(cairn_save(run, 5, 50) == CAIRN_IO_ERROR);
    cairn_close_coordinator(run);
}
