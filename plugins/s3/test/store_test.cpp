// What `s3` stores, and how many requests that takes.
#include "s3/bucket.hpp"
#include "s3/test/cloud.hpp"

#include <algorithm>
#include <numeric>

namespace cairn::test {
namespace {

std::vector<s3::Object> objects_in(const std::string& url) {
    return s3::Bucket({url}).list();
}

std::string download(const std::string& url, const s3::Object& object) {
    std::string bytes(object.size, '\0');
    s3::Bucket({url}).get(object.name, 0, bytes, s3::Retry::never);
    return bytes;
}

TEST_CASE_FIXTURE(Cloud, "a sealed file store opens as it is, and takes more") {
    save(open_store("file:" + folder / "store"), {state("a", 1, "one"), state("b", 1, "two")}).value();
    for (const auto& file : std::filesystem::directory_iterator(folder / "store")) {
        s3::Bucket({url}).put(file.path().filename(), read_file(file));
    }
    const Store store = open();
    CHECK(latest(store, "a") == "one");
    save(store, {state("a", 1, "again")}).value();
    CHECK(listed(direct()) == Texts{"two", "again"});
    verify(direct()).value();
}

TEST_CASE_FIXTURE(Cloud, "objects are compressed by default, and open as a file store when downloaded") {
    const std::string payload(1 << 20, 'x');
    save(open(), {state("a", 1, payload)}).value();
    const s3::Object object = objects_in(url).at(0);
    CHECK(object.size < payload.size() / 100);
    write_file(folder / ("store/" + object.name), download(url, object));
    CHECK(latest(open_store("file:" + folder / "store"), "a") == payload);
}

TEST_CASE_FIXTURE(Cloud, "a damaged object is Corrupted, never an older record, until repair sets it aside") {
    for (const int step : {1, 2}) save(open(), {state("a", step, noise(200'000, step))}).value();
    const s3::Bucket bucket({url});
    const s3::Object newest = bucket.list().at(1);
    std::string stored = download(url, newest);
    stored[1000] ^= 1;
    bucket.put(newest.name, stored);
    check_error(find(direct(), {"a"}), Kind::Corrupted, newest.name);
    check_error(verify(direct()), Kind::Corrupted);

    CHECK(direct()->repair(Writers::stopped, RepairMode::apply, {}).value().files_removed == 1);
    CHECK(bucket.size_of(newest.name + ".damaged") == newest.size);
    CHECK(find(direct(), {"a"}).value().time_step == 1);
    bucket.remove(bucket.list().at(0).name);
    check_error(find(direct(), {"a"}), Kind::NotFound);
}

TEST_CASE_FIXTURE(Cloud, "an object that shrinks or goes under a Reader gives the right record or an error") {
    std::vector<Record> records;
    for (int n = 0; n < 8; ++n) records.push_back(state(std::to_string(n), 2, noise(100'000, n + 1)));
    save(direct(), {state("3", 1, "older")}).value();
    save(direct(), records).value();
    const s3::Bucket bucket({url});
    const s3::Object object = bucket.list().at(1);
    const std::string stored = download(url, object);
    for (std::size_t sixths = 0; sixths < 6; ++sixths) {
        CAPTURE(sixths);
        bucket.put(object.name, stored);
        const auto reader = open(R"(, "timeout": "1ms")")->reader().value();
        if (sixths % 2 == 0) reader->find_latest("0").value();
        if (sixths == 0) bucket.remove(object.name);
        else bucket.put(object.name, std::span(stored).first(stored.size() * sixths / 6));
        for (const Record& record : records) {
            const Result<Record> found = reader->find_latest(record.id);
            CHECK((found ? *found == record : found.error().kind != Kind::NotFound));
        }
    }
}

TEST_CASE_FIXTURE(Cloud, "a prefix is its own store, whatever its spelling and its neighbours") {
    for (const char* name : {"/run", "/run1", "/run/inner", "/a b+c%2F,d=e$&?#é"}) {
        save(open_store(url + name), {state("a", 1, name)}).value();
        CHECK(listed(open_store(url + name + "//")) == Texts{name});
    }
    check_error(save(direct(), {state("a", 1, "")}), Kind::IOError, "not a cairn store");
    check_error(find(open_store(url + "/ru"), {"a"}), Kind::IOError, "no store here");
}

TEST_CASE_FIXTURE(Cloud, "many small commits take few requests, to save and to restore in any order") {
    constexpr int count = 12'000;
    const std::string bytes = noise(count + 1000);
    const auto record = [&](int n) { return state("cat-" + std::to_string(n), 1, bytes.substr(n, 1000)); };
    const Store store = open(R"(, "compression": "none")");
    for (int n = 0; n < count; ++n) save(store, {record(n)}, Durability::relaxed).value();
    store->finalize().value();
    CHECK(proxy.requests() <= 6);

    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (const std::size_t most_requests : {12, 16}) {
        const std::size_t before = proxy.requests();
        const Store restarted = open();
        CHECK(std::ranges::all_of(order, [&](int n) { return find(restarted, {record(n).id}) == record(n); }));
        CHECK(proxy.requests() - before <= most_requests);
        std::ranges::shuffle(order, std::minstd_rand(count));
    }

    const std::size_t before = proxy.bytes_down();
    CHECK(latest(open(), "cat-77") == text_of(record(77)));
    CHECK(proxy.bytes_down() - before < 300'000);
}

TEST_CASE_FIXTURE(Cloud, "a restore in order fetches a process's next object before it gets there") {
    const std::string payload = noise(10'000);
    const Store saving = direct();
    for (const std::string object : {"first-", "second-"}) {
        std::vector<Record> records;
        for (int n = 0; n < 200; ++n) records.push_back(state(object + std::to_string(n), 1, noise(10'000, n + 1)));
        save(saving, records).value();
    }
    const std::string second = objects_in(url).at(1).name;
    std::atomic<bool> is_fetched = false;
    proxy.set_rule([&](const Request& request) {
        if (request.is("GET", second) && mentions(request.headers, "bytes=0-")) is_fetched = true;
        return request.forward();
    });
    const Store store = open();
    CHECK(latest(store, "first-0") == payload);
    CHECK_FALSE(is_fetched);
    for (int n = 1; n < 150; ++n) find(store, {"first-" + std::to_string(n)}).value();
    CHECK(eventually([&] { return is_fetched.load(); }));
}

TEST_CASE_FIXTURE(Cloud, "going through many objects fetches them side by side") {
    for (int step = 0; step < 8; ++step) save(direct(), {state("a", step, noise(200'000))}).value();
    const std::vector<s3::Object> objects = objects_in(url);
    std::atomic<bool> last_is_fetched = false;
    std::atomic<bool> overlapped = false;
    proxy.set_rule([&](const Request& request) {
        if (request.is("GET", objects.at(7).name)) last_is_fetched = true;
        if (request.is("GET", objects.at(4).name)) overlapped = eventually([&] { return last_is_fetched.load(); });
        return request.forward();
    });
    verify(open()).value();
    CHECK(overlapped);
}

TEST_CASE_FIXTURE(Cloud, "a lookup among many ranks' objects takes one request for each") {
    constexpr int ranks = 12;
    const Store store = direct();
    for (int rank = 0; rank < ranks; ++rank) {
        std::vector<Record> share;
        for (int n = 0; n < 6000; ++n) share.push_back(state(std::to_string(rank * 6000 + n), 1, "state"));
        save(store, share).value();
    }
    CHECK(latest(open(), "40000") == "state");
    CHECK(proxy.requests() <= ranks + 4);
}

TEST_CASE_FIXTURE(Cloud, "an event larger than the batch and the cache is one object, and reads back") {
    const std::string payload = noise(5 << 20);
    const Store store = open(R"(, "batch_size": "1MiB", "cache_size": "1MiB")");
    const auto write_event = [&](Writer& writer) {
        for (int n = 0; n < 16; ++n) writer.write({std::to_string(n), 1, 1, std::span(payload).subspan(n)}).value();
        CHECK(objects_in(url).empty());
    };
    store->with_writer(some_epoch, Durability::relaxed, write_event).value();
    CHECK(objects_in(url).size() == 1);
    for (int n = 0; n < 16; ++n) CHECK((latest(store, std::to_string(n)) == payload.substr(n)));
}

TEST_CASE_FIXTURE(Cloud, "a relaxed commit is stored by age, with no further call") {
    const Store store = open(R"(, "batch_age": "200ms")");
    save(store, {state("a", 1, "one")}, Durability::relaxed).value();
    CHECK(eventually([&] { return direct()->exists().value(); }));
    CHECK(latest(direct(), "a") == "one");
}

TEST_CASE_FIXTURE(Cloud, "while an upload stalls, commits go on and lookups weigh every tier") {
    const Store store = open(R"(, "batch_size": "10kB")");
    save(store, {state("high", 9, "stored"), state("tie", 1, "stored"), state("up", 1, "stored")}).value();
    stall_uploads();
    save(store, {state("high", 2, "up"), state("tie", 1, "up"), state("up", 5, "up"), state("pad", 1, noise(10'000))},
         Durability::relaxed)
        .value();
    REQUIRE(eventually([&] { return uploads_stalled > 0; }));
    save(store, {state("high", 3, "last"), state("tie", 1, "last"), state("up", 4, "last")}, Durability::relaxed)
        .value();
    const auto answers = [](const Store& in) { return Texts{latest(in, "high"), latest(in, "tie"), latest(in, "up")}; };
    CHECK(answers(store) == Texts{"stored", "last", "up"});
    stalled = false;
    store->finalize().value();
    CHECK(answers(direct()) == Texts{"stored", "last", "up"});
}

TEST_CASE_FIXTURE(Cloud, "2,500 objects are all seen") {
    const auto write_fifth = [&](int first) {
        const Store store = direct();
        for (int step = first; step < 2500; step += 5) save(store, {state("a", step, std::to_string(step))}).value();
    };
    std::vector<std::future<void>> writers;
    for (int first = 0; first < 5; ++first) writers.push_back(std::async(std::launch::async, write_fifth, first));
    for (auto& writer : writers) writer.get();
    CHECK(objects_in(url).size() == 2500);
    CHECK(latest(direct(), "a") == "2499");
    CHECK(listed(direct(), {.first_step = 2400}).size() == 100);
}

TEST_CASE_FIXTURE(Cloud, "the child of a fork neither hangs nor stores its parent's commits") {
    Store store = open();
    save(store, {state("a", 1, "one")}, Durability::relaxed).value();
    Child child([&] {
        if (save(store, {state("b", 1, "")})) throw std::runtime_error("the child wrote through its parent's backend");
        store.reset();
    });
    CHECK(child.wait() == 0);
    CHECK(objects_in(url).empty());
    store->finalize().value();
    CHECK(listed(direct()) == Texts{"one"});
}

TEST_CASE_FIXTURE(Cloud, "a backend that outlives main still stores its commits") {
    check_run(run_program({forgetful_engine, config(s3(R"(, "batch_size": "100")"))}), 0, "");
    CHECK(listed(direct()) == Texts{"strict", "relaxed", "relaxed", "relaxed"});
}

TEST_CASE_FIXTURE(Cloud, "the demo restarts exactly on s3, with retention") {
    const std::string run = config(s3(), R"(, "save": {"keep": {"last": 2}})");
    check_run(run_program({demo_program, run}), 0, "identical");
    CHECK(listed(direct(), {"cairn::manifest:0"}).size() == 2);
}

} // namespace
} // namespace cairn::test
