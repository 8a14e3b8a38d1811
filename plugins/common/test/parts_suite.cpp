#include "common/test/parts_suite.hpp"

#include "support/process.hpp"

#include <sys/mman.h>

#include <atomic>
#include <csignal>
#include <random>
#include <thread>

namespace cairn::test {
namespace {

const std::string small_batches = R"("batch_size": "64KiB")";

std::string payload_of(std::int64_t step, std::size_t id, std::size_t size) {
    std::string payload = std::to_string(step) + '/' + std::to_string(id) + ';';
    while (payload.size() < size) payload += payload;
    return payload.substr(0, size);
}

std::vector<Record> whole_step(std::int64_t step, std::size_t ids, std::size_t size = 3000) {
    std::vector<Record> records;
    for (std::size_t id = 0; id < ids; ++id)
        records.push_back(state(std::to_string(id), step, payload_of(step, id, size)));
    return records;
}

Texts payloads_of(const std::vector<Record>& records) {
    Texts payloads;
    for (const Record& record : records) payloads.push_back(text_of(record));
    return payloads;
}

TEST_CASE_FIXTURE(PartsStore, "an event of many batches, with payloads of every size, comes back whole") {
    std::vector<Record> records = whole_step(1, 600, 100);
    for (const std::size_t size : {0, 1, 16384, 16385, 0, 65536, 3'000'000, 0}) {
        records.push_back(state("large-" + std::to_string(records.size()), 1, payload_of(1, size, size)));
    }
    const Store store = open(small_batches);
    save(store, records, Durability::relaxed).value();
    CHECK((listed(open()) == payloads_of(records)));

    const auto abandoned = store->with_writer(some_epoch, Durability::strict, [&](Writer& writer) -> Result<void> {
        for (const Record& record : whole_step(2, 100)) writer.write(record).value();
        return io_error("the engine gave up");
    });
    check_error(abandoned, Kind::IOError, "gave up");
    store->finalize().value();
    CHECK(listed(open(), {.first_step = 2}).empty());
}

TEST_CASE_FIXTURE(PartsStore, "relaxed commits share a part, and a waiting one replaces its stored version") {
    const Store store = open();
    save(store, {state("a", 1, "stored"), state("b", 5, "ahead")}).value();
    const std::size_t files = read_tree(path).size();
    for (const Record& record : {state("a", 1, "waiting"), state("b", 4, "behind")}) {
        save(store, {record}, Durability::relaxed).value();
    }
    CHECK(read_tree(path).size() == files);
    for (int flushed = 0; flushed < 2; ++flushed) {
        CHECK(latest(store, "a") == "waiting");
        CHECK(latest(store, "b") == "ahead");
        CHECK(listed(store) == Texts{"ahead", "waiting", "behind"});
        store->finalize().value();
    }
    const MaintenanceReport report = store->compact(Writers::may_be_running).value();
    CHECK(report.files_removed == 2);
    CHECK(report.files_added == 1);
    CHECK(listed(open()) == Texts{"ahead", "waiting", "behind"});
}

TEST_CASE_FIXTURE(PartsStore, "an id that is missing from the newest step is found in an older one") {
    const Store store = open();
    save(store, {state("early", 1, "e1"), state("both", 1, "b1")}).value();
    save(store, {state("early", 2, "e2")}).value();
    save(store, {state("both", 3, "b3"), state("early", 0, "e0")}).value();
    const Store fresh = open();
    CHECK(latest(fresh, "both") == "b3");
    CHECK(latest(fresh, "early") == "e2");
    CHECK(text_of(at_step(fresh, "both", 1).value()) == "b1");
}

TEST_CASE_FIXTURE(PartsStore, "a Reader whose part was compacted away never answers with an older record") {
    const Store writing = open();
    for (const std::int64_t step : {1, 2}) save(writing, whole_step(step, 2)).value();
    const Store reading = open();
    const auto reader = reading->reader().value();
    writing->compact(Writers::may_be_running).value();
    if (const auto found = reader->find_latest("0")) CHECK(found->time_step == 2);
    else check_error(found, Kind::IOError);
    CHECK(find(reading, {"0"}).value().time_step == 2);
}

TEST_CASE_FIXTURE(PartsStore, "a changed payload costs only its own record") {
    save(open(), {state("a", 1, "first payload"), state("b", 1, "second payload")}).value();
    for (auto [name, contents] : read_tree(path)) {
        const std::size_t at = contents.find("first payload");
        if (at != std::string::npos) write_file(std::filesystem::path(path) / name, contents.replace(at, 1, "F"));
    }
    const Store store = open();
    check_error(find(store, {"a"}), Kind::Corrupted, "'a' at step 1");
    CHECK(latest(store, "b") == "second payload");
    check_error(verify(store), Kind::Corrupted, "checksum");

    save(store, {state("c", 1, "third")}).value();
    check_error(store->compact(Writers::stopped), Kind::Corrupted);
    check_error(find(store, {"a"}), Kind::Corrupted);
}

TEST_CASE_FIXTURE(PartsStore, "the child of a fork does not store its parent's waiting commits over later ones") {
    const Store store = open();
    save(store, {state("a", 1, "replaced")}, Durability::relaxed).value();
    Child child([&] {
        while (!std::filesystem::exists(folder / "go")) std::this_thread::sleep_for(std::chrono::milliseconds(1));
        store->finalize().value();
        if (save(store, {state("b", 1, "the child's")})) throw std::runtime_error("the child wrote");
    });
    save(store, {state("a", 1, "final")}).value();
    write_file(folder / "go", "");
    CHECK(child.wait() == 0);
    CHECK(listed(open()) == Texts{"final"});
}

TEST_CASE_FIXTURE(PartsStore, "the child of a fork leaves its parent's unfinished part alone") {
    const Store store = open(small_batches);
    const std::vector<Record> records = whole_step(1, 100);
    auto writer = store->writer(some_epoch, Durability::strict).value();
    for (const Record& record : records) writer->write(record).value();
    CHECK(Child([&] { writer.reset(); }).wait() == 0);
    writer->commit().value();
    CHECK((listed(open()) == payloads_of(records)));
}

TEST_CASE_FIXTURE(PartsStore, "the demo restarts exactly on the sample config") {
    write_file(folder / "sample.json", read_file(CAIRN_SOURCE_DIR "/configs/" + plugin_name() + ".json"));
    const Finished demo = run_program({DEMO, folder / "sample.json"});
    INFO(demo.out, demo.err);
    CHECK(demo.status == 0);
    CHECK(mentions(demo.out, "identical"));
}

TEST_CASE_FIXTURE(PartsStore, "a writer killed at random moments loses no strict commit, and needs no repair") {
    constexpr std::size_t ids = 30;
    void* shared = ::mmap(nullptr, sizeof(std::int64_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(shared != MAP_FAILED);
    auto& acknowledged = *new (shared) std::atomic<std::int64_t>(0);
    std::mt19937 random(7); // NOLINT(cert-*): the same kills every time.

    for (int kill = 0; kill < 20; ++kill) {
        CAPTURE(kill);
        const std::int64_t before = acknowledged;
        Child writer([&] {
            const Store store = open(small_batches);
            for (std::int64_t step = before + 1;; ++step) {
                save(store, whole_step(step, ids)).value();
                acknowledged = step;
                if (step % 2 == 0) store->erase({{Filter{.last_step = step - 2}}}, Writers::may_be_running).value();
                if (step % 3 == 0) store->compact(Writers::may_be_running).value();
            }
        });
        for (int waited = 0; acknowledged == before && waited < 30'000; ++waited) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        std::this_thread::sleep_for(std::chrono::microseconds(random() % 40'000));
        REQUIRE(writer.kill() == 128 + SIGKILL);
        REQUIRE(acknowledged > before);

        const Store store = open();
        verify(store).value();
        const std::int64_t last = find(store, {"0"}).value().time_step;
        REQUIRE(last >= acknowledged);
        for (const std::int64_t step : {acknowledged.load(), last}) {
            REQUIRE((listed(store, {.first_step = step, .last_step = step}) == payloads_of(whole_step(step, ids))));
        }
    }
    ::munmap(shared, sizeof(std::int64_t));

    open()->erase({{Filter{}}}, Writers::stopped).value();
    std::size_t bytes_left = 0;
    for (const auto& [name, contents] : read_tree(path)) bytes_left += contents.size();
    CHECK(bytes_left < 2000);
}

} // namespace
} // namespace cairn::test
