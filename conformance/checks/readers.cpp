// What Readers see, alone and on many threads.
#include "checks/groups.hpp"

#include <barrier>
#include <thread>

namespace cairn::conformance {
namespace {

using namespace std::string_literals;

void on_threads(int count, const std::function<void(int)>& body) {
    std::vector<std::jthread> threads(count);
    for (int index = 0; index < count; ++index) threads[index] = std::jthread(body, index);
}

void sees_own_commits(const Trial& trial) {
    const Backend backend = trial.open();
    for (int step = 1; step <= 4; ++step) {
        save(backend, {state("a", step)}, step == 3 ? Durability::strict : Durability::relaxed);
        expect_record(latest(backend, "a"), state("a", step));
    }
}

void close_is_its_own(const Trial& trial) {
    const Backend backend = trial.open_with({state("a", 1)});
    std::vector<std::unique_ptr<Reader>> readers(100);
    for (auto& reader : readers) reader = must(backend->reader());
    for (auto& reader : readers) {
        expect_record(reader->find_latest("a"), state("a", 1));
        must(reader->close());
        reader.reset();
    }
}

void snapshot(const Trial& trial) {
    const Backend backend = trial.open_with({state("a", 1)});
    const auto reader = must(backend->reader());
    save(backend, {state("a", 2), state("b", 2), version("a", 1, state("a", 1).simulation_timestamp, 2000, "rerun")});
    must(backend->finalize());
    if (trial.has(Extension::refresh)) must(backend->refresh());
    expect_record(latest(backend, "a"), state("a", 2));
    for (const Query& query : queries_for(state("a", 1))) {
        expect_record(find(*reader, {"a", query.kind, query.value}), state("a", 1));
    }
    expect_error(reader->find_latest("b"), Kind::NotFound);
}

void excludes(const Trial& trial) {
    const Records records{state("in", 1), state("out", 1)};
    const auto reader = must(trial.open_with(records)->reader(exact_id("in")));
    for (const Query& query : queries_for(records[0])) expect_record(find(*reader, query), records[0]);
    for (const Query& query : queries_for(records[1])) expect_error(find(*reader, query), Kind::NotFound);
}

void per_reader(const Trial& trial) {
    const Backend backend = trial.open_with({state("a", 1), state("b", 1)});
    const auto only_a = must(backend->reader(exact_id("a")));
    const auto only_b = must(backend->reader(exact_id("b")));
    expect_holds(backend, {state("a", 1), state("b", 1)});
    expect_record(only_a->find_latest("a"), state("a", 1));
    expect_error(only_a->find_latest("b"), Kind::NotFound);
    expect_record(only_b->find_latest("b"), state("b", 1));
    expect_error(only_b->find_latest("a"), Kind::NotFound);
}

void whole_id(const Trial& trial) {
    const Record record = state("cat-1:cfe\0.2"s, 1);
    expect_record(find(trial.open_with({record}), {record.id}, exact_id(record.id)), record);
}

void throwing(const Trial& trial) {
    const Backend backend = trial.open_with({state("a", 1)});
    note("the next scope throws");
    const auto scope = [](const std::string&) -> bool { throw std::runtime_error("the scope's own failure"); };
    expect_error(find(backend, {"a"}, scope), Kind::IOError);
    expect_holds(backend, {state("a", 1)});
}

void readers_beside_writer(const Trial& trial) {
    constexpr int steps = 40;
    const Backend backend = trial.open_with(states(4, 0, 2000));
    std::atomic<int> committed = 0;
    std::atomic<int> lookups = 0;
    on_threads(5, [&](int thread) {
        if (thread == 4) {
            for (int step = 1; step <= steps; ++step) {
                while (lookups < 8 * step) std::this_thread::yield();
                save(backend, states(4, step, 2000));
                committed = step;
                if (step % 16 == 0) must(backend->finalize());
            }
            return;
        }
        const std::string id = "cat-" + std::to_string(thread);
        for (int floor = 0; floor < steps; ++lookups) {
            floor = committed;
            const Record found = must(latest(backend, id));
            expect_record(found, state(id, std::max<std::int64_t>(found.time_step, floor), 2000));
            std::this_thread::yield();
        }
    });
}

void race_for_slot(const Trial& trial) {
    constexpr int racers = 4;
    const Backend backend = trial.open();
    std::atomic<int> granted = 0;
    std::barrier together(racers);
    on_threads(racers, [&](int) {
        for (int round = 1; round <= 25; ++round) {
            together.arrive_and_wait();
            const auto writer = try_begin(backend);
            if (writer) ++granted;
            else expect_error(writer, Kind::IOError);
            together.arrive_and_wait();
            expect(granted == round, "one of 4 threads to get a Writer", std::to_string(granted - round + 1));
        }
    });
}

void handles_move(const Trial& trial) {
    const Backend backend = trial.open();
    const auto elsewhere = [](const std::function<void()>& body) {
        note("on a new thread:");
        std::thread(body).join();
    };
    auto writer = begin(backend);
    elsewhere([&] { must(writer->write(state("a", 1))); });
    elsewhere([&] { must(writer->commit()); });
    elsewhere([&] { writer.reset(); });
    auto reader = must(backend->reader());
    elsewhere([&] { expect_record(reader->find_latest("a"), state("a", 1)); });
    elsewhere([&] { reader.reset(); });
}

} // namespace

Groups reader_checks() {
    return {{"reader",
             "What a Reader sees",
             {{"own-commits", "A new Reader sees all that its backend committed, relaxed or strict.", any_backend,
               sees_own_commits},
              {"close", "Many Readers may be open, and closing one leaves the others working.", any_backend,
               close_is_its_own},
              {"snapshot", "With snapshot_readers, a Reader never sees later commits.",
               with(Capability::snapshot_readers), snapshot}}},
            {"scope",
             "A Reader's scope is fixed",
             {{"excludes", "An id out of scope is NotFound in each of the three lookups.", any_backend, excludes},
              {"per-reader", "Each Reader has a scope of its own.", any_backend, per_reader},
              {"whole-id", "The scope is asked about the whole id.", any_backend, whole_id},
              {"throwing", "A scope that fails gives IOError, never NotFound.", any_backend, throwing}}},
            {"threads",
             "Any thread may call",
             {{"readers-beside-writer", "Readers on many threads get whole, current records while a Writer commits.",
               any_backend, readers_beside_writer},
              {"race-for-slot", "Of threads that ask for a Writer at once, exactly one gets it.", any_backend,
               race_for_slot},
              {"handles-move", "A Writer or Reader may pass from thread to thread.", any_backend, handles_move}}}};
}

} // namespace cairn::conformance
