// Several processes on one store: killed, concurrent and forked.
#include "file_store.hpp"

#include <sys/mman.h>

#include <atomic>
#include <csignal>
#include <list>
#include <thread>

using namespace cairn;
using namespace cairn::test;
using namespace std::chrono_literals;

namespace {

/// A counter that a child raises and its parent reads.
std::shared_ptr<std::atomic<std::int64_t>> shared_counter() {
    void* memory = ::mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    return {new (memory) std::atomic<std::int64_t>(0), [](void* mapped) { ::munmap(mapped, 4096); }};
}

void await(const std::atomic<std::int64_t>& counter, std::int64_t value) {
    const auto deadline = std::chrono::steady_clock::now() + 60s;
    while (counter < value && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(50us);
    REQUIRE(counter >= value);
}

/// Most events are small. Some span several write buffers.
std::vector<Record> event(std::int64_t step) {
    std::vector<Record> records;
    for (std::size_t id = 0; id < 4; ++id)
        records.push_back(state(numbered_id(id), step, step % 29 == 0 ? 200'000 : 300));
    return records;
}

} // namespace

TEST_CASE("a writer killed at 200 random moments loses no commit, and shows no part of an unfinished one") {
    std::mt19937 random(2);
    for (const char* options : {"", R"(, "segment_size": "300KiB")", R"(, "compression": "zstd")",
                                R"(, "compression": "lz4", "segment_size": "300KiB")"}) {
        CAPTURE(options);
        const FileStore store(options);
        const auto returned = shared_counter();
        std::int64_t latest = 0;
        for (int kill = 0; kill < 50; ++kill) {
            Child writer([&] {
                const auto backend = store.open();
                for (std::int64_t step = latest + 1;; ++step) {
                    save(backend, event(step), step % 41 == 0 ? Durability::strict : Durability::relaxed).value();
                    *returned = step;
                    if (step % 97 == 0) backend->finalize().value();
                }
            });
            await(*returned, latest + 1);
            std::this_thread::sleep_for(std::chrono::microseconds(random() % 3000));
            REQUIRE(writer.kill() == 128 + SIGKILL);

            const auto reader = store.open()->reader().value();
            latest = reader->find_latest(numbered_id(0)).value().time_step;
            REQUIRE(latest >= *returned);
            REQUIRE(latest <= *returned + 1);
            for (const Record& record : event(latest)) REQUIRE(reader->find_latest(record.id).value() == record);
            *returned = latest;
        }

        const auto backend = store.open();
        verify(backend).value();
        const std::vector<Record> all = records_in(backend);
        REQUIRE(std::ssize(all) == 4 * latest);
        for (std::int64_t step = 1; step <= latest; ++step) {
            const std::vector<Record> expected = event(step);
            REQUIRE(std::equal(expected.begin(), expected.end(), all.begin() + 4 * (step - 1)));
        }
    }
}

TEST_CASE("four processes write one store at once, and three others read every record back") {
    constexpr std::size_t ids = 2000;
    constexpr std::int64_t steps = 4;
    const FileStore store(R"(, "segment_size": "100KiB")");
    const auto started = shared_counter();
    std::list<Child> writers;
    for (std::size_t rank = 0; rank < 4; ++rank) {
        writers.emplace_back([&, rank] {
            const auto backend = store.open();
            for (++*started; *started < 4;) std::this_thread::yield();
            for (std::int64_t step = 0; step < steps; ++step) {
                for (std::size_t id = rank; id < ids; id += 4) save_relaxed(backend, {state(numbered_id(id), step)});
            }
            backend->finalize().value();
        });
    }
    for (Child& writer : writers) REQUIRE(writer.wait() == 0);

    std::list<Child> readers;
    for (int rank = 0; rank < 3; ++rank) {
        readers.emplace_back([&] {
            const auto backend = store.open();
            for (std::size_t number = 0; number < ids; ++number) {
                const std::string id = numbered_id(number);
                const auto reader = backend->reader(exact_id(id)).value();
                ensure(reader->find_latest(id).value() == state(id, steps - 1), id);
                for (std::int64_t step = 0; step < steps; ++step) {
                    ensure(reader->find_at_step(id, step).value() == state(id, step), id);
                    ensure(reader->find_at_simulation_timestamp(id, step * 3600).value() == state(id, step), id);
                }
            }
        });
    }
    for (Child& reader : readers) CHECK(reader.wait() == 0);
}

TEST_CASE("a store of many ranks reads under a low limit on open files") {
    constexpr std::size_t ranks = 120;
    constexpr std::size_t ids = ranks * 10;
    const FileStore store;
    for (std::size_t rank = 0; rank < ranks; ++rank) {
        std::vector<Record> share;
        for (std::size_t id = rank; id < ids; id += ranks) share.push_back(state(numbered_id(id), 7));
        save_relaxed(store.open(), share);
    }
    Child reader([&] {
        const ScopedLimit few(RLIMIT_NOFILE, 40);
        const auto backend = store.open();
        std::vector<std::unique_ptr<Reader>> all_alive;
        for (std::size_t id = 0; id < ids; ++id) {
            all_alive.push_back(backend->reader().value());
            ensure(all_alive.back()->find_latest(numbered_id(id)).value() == state(numbered_id(id), 7), "a record");
        }
        ensure(all_alive[0]->find_latest("absent").error().kind == Kind::NotFound, "an absent id");
        ensure(records_in(backend).size() == ids, "the listing");
    });
    CHECK(reader.wait() == 0);
}

TEST_CASE("compaction killed at random, beside a live writer, keeps every version") {
    std::mt19937 random(3);
    const FileStore store(R"(, "segment_size": "64KiB")");
    const auto returned = shared_counter();
    Child writer([&] {
        const auto backend = store.open();
        for (std::int64_t step = 1;; ++step) {
            save_relaxed(backend, {state("a", step), state("b", step)});
            *returned = step;
            if (step % 3 == 0) backend->finalize().value();
            std::this_thread::sleep_for(200us);
        }
    });
    const auto compactions = shared_counter();
    for (int kill = 0; kill < 25; ++kill) {
        await(*returned, *returned + 6);
        const std::int64_t before = *compactions;
        Child compactor([&] {
            for (const auto backend = store.open();; ++*compactions) backend->compact(Writers::may_be_running).value();
        });
        if (kill % 5 == 0) await(*compactions, before + 1);
        std::this_thread::sleep_for(std::chrono::microseconds(random() % 8000));
        REQUIRE(compactor.kill() == 128 + SIGKILL);

        const std::int64_t promised = *returned;
        const std::vector<Record> found = records_in(store.open(), {.id = "b"});
        REQUIRE(std::ssize(found) >= promised);
        for (std::int64_t step = 1; step <= promised; ++step) REQUIRE(found[step - 1] == state("b", step));
    }
    REQUIRE(writer.kill() == 128 + SIGKILL);

    const auto backend = store.open();
    const std::vector<Record> before = records_in(backend);
    backend->compact(Writers::stopped).value();
    CHECK(records_in(backend) == before);
    CHECK(store.files(".tmp").size() + store.files(".open").size() == 0);
    CHECK(store.files(".cairn").size() <= 2 + before.size() * 200 / (32 << 10));
}

TEST_CASE("the child of a fork writes a segment of its own, and leaves its parent's alone") {
    const FileStore store;
    auto backend = store.open();
    save_relaxed(backend, {state("parent", 1, 600'000)});
    auto writer = backend->writer({}, Durability::relaxed).value();
    writer->write(state("parent", 2)).value();

    Child child([&] {
        ensure(!writer->commit(), "the child committed its parent's event");
        save_relaxed(backend, {state("child", 1, 600'000)});
        ensure(backend->reader().value()->find_latest("parent").value().time_step == 1, "the parent's commit");
        writer.reset();
        backend.reset();
    });
    REQUIRE(child.wait() == 0);
    writer->commit().value();
    backend->finalize().value();

    const auto reopened = store.open();
    verify(reopened).value();
    CHECK(records_in(reopened).size() == 3);
    CHECK(reopened->reader().value()->find_latest("parent").value() == state("parent", 2));
}

TEST_CASE("after a refresh, the child of a fork sees what its parent has committed since") {
    const FileStore store;
    const auto backend = store.open();
    save_relaxed(backend, {state("a", 1)});
    const auto saved = shared_counter();
    Child child([&] {
        while (*saved == 0) std::this_thread::yield();
        backend->refresh().value();
        ensure(backend->reader().value()->find_latest("a").value() == state("a", 2), "the later commit");
    });
    save_relaxed(backend, {state("a", 2)});
    ++*saved;
    CHECK(child.wait() == 0);
}
