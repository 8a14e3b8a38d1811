#include "common/test/no_locks.hpp"
#include "ngsr/test/wire.hpp"
#include "support/process.hpp"

#include <cairn/config.hpp>

namespace cairn::test {
namespace {

TEST_CASE_FIXTURE(NgsrFile, "it writes the bytes that ngen reads, and nothing else") {
    const std::vector<Record> records{state("cat-7:bmi_c_cfe", -3, "state", 77), state("", 4, ""),
                                      state("large", 5, std::string(1 << 20, 'x')), state("after", 6, "y")};
    save(open(), records).value();
    CHECK(read_tree(folder.path()).size() == 1);
    CHECK((read_file(path) == wire(records)));
    const Store store = open();
    for (const Record& record : records) CHECK((find(store, {record.id}).value() == record));
}

TEST_CASE_FIXTURE(NgsrFile, "an empty file is a store, and a missing one is not") {
    CHECK_FALSE(open()->exists().value());
    check_error(find(open(), {"a"}), Kind::IOError, path);
    CHECK(open_with("")->exists().value());
    check_error(find(open(), {"a"}), Kind::NotFound);
    check_error(find(open_store("ngsr:" + folder.path().string()), {"a"}), Kind::IOError, "*.ngsr");
}

TEST_CASE_FIXTURE(NgsrFile, "a glob is read and never written") {
    write_file(path, wire({state("a", 1, "x")}));
    const Store store = open_store("ngsr:" + folder / "*.ngsr");
    CHECK(latest(store, "a") == "x");
    check_error(save(store, {}), Kind::IOError, "{{rank}}");
}

TEST_CASE_FIXTURE(NgsrFile, "a second writer of one file is refused until the first has finalized") {
    const Store first = open();
    const Store second = open();
    save(first, {state("a", 1, "first")}).value();
    check_error(save(second, {state("a", 2, "lost")}), Kind::IOError, "{{rank}}");
    first->finalize().value();
    save(second, {state("a", 2, "second")}).value();
    second->finalize().value();
    save(first, {state("a", 3, "third")}).value();
    CHECK(listed(open()) == Texts{"first", "second", "third"});
}

TEST_CASE_FIXTURE(NgsrFile, "without locks it works, and a second writer is noticed and overwrites nothing") {
    for (const int error : lock_errors) {
        std::filesystem::remove(path);
        Child child([&] {
            fail_lock_calls(error);
            const Store first = open();
            save(first, {state("a", 1, "first")}).value();
            save(open(), {state("b", 1, "second")}).value();
            if (save(first, {state("c", 1, "third")})) throw std::runtime_error("the second writer went unnoticed");
        });
        CHECK(child.wait() == 0);
        CHECK(listed(open(), {.id = "a"}) == Texts{"first"});
        CHECK(listed(open(), {.id = "b"}) == Texts{"second"});
    }
}

TEST_CASE_FIXTURE(NgsrFile, "the child of a fork leaves its parent's event and lock alone") {
    const std::vector<Record> records{state("a", 1, "x"), state("a", 2, std::string(1 << 20, 'y')), state("b", 2, "z")};
    Store store = open();
    save(store, {records[0]}).value();
    auto writer = store->writer(some_epoch, Durability::relaxed).value();
    writer->write(records[1]).value();
    Child leaver([&] {
        writer.reset();
        store.reset();
    });
    REQUIRE(leaver.wait() == 0);
    CHECK((read_file(path) == wire({records[0], records[1]})));
    check_error(save(open(), {}), Kind::IOError, "another process");

    writer->write(records[2]).value();
    Child meddler([&] {
        if (writer->commit() || save(store, records)) throw std::runtime_error("the child wrote");
    });
    CHECK(meddler.wait() == 0);
    writer->commit().value();
    CHECK((read_file(path) == wire(records)));
}

TEST_CASE_FIXTURE(NgsrFile, "after a refresh, the child of a fork sees what the file has gained") {
    const Store store = open();
    save(store, {state("a", 1, "one")}).value();
    Child child([&] {
        write_file(path, wire({state("a", 1, "one"), state("a", 2, "two")}));
        store->refresh().value();
        if (latest(store, "a") != "two") throw std::runtime_error("it gave an older record");
    });
    CHECK(child.wait() == 0);
}

struct Ranks {
    TempFolder folder;

    Store open(int rank) const {
        LoadOptions options;
        options.rank = rank;
        return open_backend(load_config("ngsr:" + folder / "run.{{rank}}", options).value().backend).value();
    }
};

TEST_CASE_FIXTURE(Ranks, "across files, equal epochs go by file name, whatever the order of writing") {
    const Store low = open(0);
    save(open(1), {state("a", 1, "rank 1")}).value();
    save(low, {state("b", 1, "b")}).value();
    CHECK(latest(low, "a") == "rank 1");
    save(low, {state("a", 1, "rank 0")}).value();
    CHECK(latest(low, "a") == "rank 1");
    CHECK(listed(low, {.id = "a"}) == Texts{"rank 1"});
    CHECK(latest(open(2), "a") == "rank 1");
}

TEST_CASE_FIXTURE(Ranks, "another rank's commits appear after refresh") {
    const Store reading = open(0);
    const Store writing = open(1);
    save(writing, {state("a", 1, "one")}).value();
    CHECK(latest(reading, "a") == "one");
    save(writing, {state("a", 2, "two")}).value();
    CHECK(latest(reading, "a") == "one");
    reading->refresh().value();
    CHECK(listed(reading) == Texts{"one", "two"});
}

TEST_CASE_FIXTURE(Ranks, "erase leaves the file of a rank that may be running") {
    const Store own = open(0);
    const Store other = open(1);
    save(own, {state("a", 1, "a1"), state("a", 2, "a2")}).value();
    save(other, {state("b", 1, "b1"), state("b", 2, "b2")}).value();
    const std::vector<Filter> old{{.last_step = 1}};
    CHECK(own->erase(old, Writers::may_be_running).value().files_skipped == 1);
    save(own, {state("a", 3, "a3")}).value();
    CHECK(listed(own) == Texts{"a2", "a3", "b1", "b2"});

    other->finalize().value();
    CHECK(own->erase(old, Writers::stopped).value().files_skipped == 0);
    CHECK(read_file(folder / "run.1") == wire({state("b", 2, "b2")}));
    CHECK(read_tree(folder.path()).size() == 2);
}

TEST_CASE_FIXTURE(Ranks, "400 rank files are read with 256 descriptors") {
    constexpr int ranks = 400;
    for (int rank = 0; rank < ranks; ++rank) {
        const std::string name = std::to_string(rank);
        write_file(folder / ("run." + name), wire({state(name, 1, "old"), state(name, 2, name)}));
    }
    const ScopedLimit limit(RLIMIT_NOFILE, 256);
    const Store store = open(0);
    for (int rank = 0; rank < ranks; ++rank) CHECK(latest(store, std::to_string(rank)) == std::to_string(rank));
    CHECK(listed(store).size() == 2 * ranks);
    CHECK(verify(store).has_value());
}

} // namespace
} // namespace cairn::test
