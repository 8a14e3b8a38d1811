// What survives a kill or a failing disk, and what several processes may do at once.
#include "checks/groups.hpp"

#include <unistd.h>

#include <list>
#include <random>

namespace cairn::conformance {
namespace {

using Session = std::function<void(const Backend&)>;

/// Runs `session` in a process that is then killed, with its backend still open.
void killed_after(const Trial& trial, const Session& session) {
    until_killed([&](const auto& die) {
        const Backend backend = trial.open();
        session(backend);
        die();
    });
}

/// An event of over a megabyte, so that some of it is likely to reach storage before its commit.
Records bulky(std::int64_t step) {
    return states(40, step, 30'000);
}

/// Without `atomic`, a write that was cut short may count as damage. It may never give a wrong answer.
void expect_survivor(const Trial& trial, const Backend& backend, const Record& record) {
    const auto found = at_step(backend, record.id, record.time_step);
    if (found || found.error().kind != Kind::Corrupted || trial.has(Capability::atomic)) expect_record(found, record);
}

void kill_mid_event(const Trial& trial) {
    until_killed([&](const auto& die) {
        const Backend backend = trial.open();
        save(backend, states(3, 1), Durability::strict);
        const auto writer = begin(backend, bulky(2));
        die();
    });
}

void reopen(const Trial& trial) {
    for (int step = 1; step <= 3; ++step) in_new_process([&] { trial.fill(states(3, step)); });
    expect_holds(trial.open(), joined(joined(states(3, 1), states(3, 2)), states(3, 3)));
}

void strict_commit(const Trial& trial) {
    killed_after(trial, [](const Backend& backend) { save(backend, states(3, 1), Durability::strict); });
    expect_holds(trial.open(), states(3, 1));
}

void strict_covers_earlier(const Trial& trial) {
    killed_after(trial, [](const Backend& backend) {
        save(backend, states(3, 1));
        save(backend, {}, Durability::strict);
    });
    expect_holds(trial.open(), states(3, 1));
}

void finalize(const Trial& trial) {
    killed_after(trial, [](const Backend& backend) {
        save(backend, states(3, 1));
        must(backend->finalize());
    });
    expect_holds(trial.open(), states(3, 1));
}

void relaxed_commit(const Trial& trial) {
    killed_after(trial, [](const Backend& backend) {
        for (int step = 1; step <= 2; ++step) save(backend, states(3, step));
    });
    expect_holds(trial.open(), joined(states(3, 1), states(3, 2)));
}

void killed_mid_event(const Trial& trial) {
    kill_mid_event(trial);
    in_new_process([&] {
        const Backend backend = trial.open(Access::read_only);
        for (const Record& record : states(3, 1)) expect_survivor(trial, backend, record);
    });
    in_new_process([&] { trial.fill(states(3, 3)); });
    const Backend backend = trial.open();
    for (const Record& record : joined(states(3, 1), states(3, 3))) expect_survivor(trial, backend, record);
}

/// A backend that has made its store, in a process where nothing more can be synced.
Backend open_on_failing_disk(const Trial& trial) {
    Backend backend = trial.open();
    save(backend, states(3, 1), Durability::strict);
    static_cast<void>(trial.files());
    fail_every_sync();
    return backend;
}

void strict_syncs(const Trial& trial) {
    expect_error(try_save(open_on_failing_disk(trial), states(3, 2), Durability::strict), Kind::IOError);
}

void finalize_syncs(const Trial& trial) {
    const Backend backend = open_on_failing_disk(trial);
    expect(!try_save(backend, states(3, 2), Durability::relaxed) || !backend->finalize(),
           "an error from the commit or from finalize, since nothing could be synced", "success from both");
}

void full_disk(const Trial& trial) {
    in_new_process([&] { trial.fill(states(3, 1)); });
    const Signal acknowledged;
    in_new_process([&] {
        limit_file_size(20'000);
        const Backend backend = trial.open();
        const auto saved = try_save(backend, bulky(2), Durability::relaxed);
        if (!saved) expect_error(saved, Kind::IOError);
        if (backend->finalize() && saved) acknowledged.raise();
    });
    const Backend backend = trial.open();
    for (const Record& record : states(3, 1)) expect_survivor(trial, backend, record);
    if (acknowledged.count() > 0) expect_holds(backend, bulky(2));
}

void unseen_until_commit(const Trial& trial) {
    const Backend backend = trial.open_with(states(3, 1));
    const auto writer = begin(backend, bulky(2));
    expect_lacks(backend, bulky(2));
    must(writer->commit());
    expect_holds(backend, bulky(2));
}

void unfinished_event(const Trial& trial) {
    kill_mid_event(trial);
    const Backend backend = trial.open();
    expect_lacks(backend, bulky(2));
    expect_record(latest(backend, "cat-0"), state("cat-0", 1));
}

void random_kills(const Trial& trial) {
    std::mt19937_64 random(trial.seed());
    const auto event = [](std::int64_t step) { return states(16, step, 20'000); };
    for (int round = 0; round < 8; ++round) {
        const int first_step = 1000 * round;
        const Signal committed;
        Process writer([&] {
            const Backend backend = trial.open();
            for (;; committed.raise()) save(backend, event(first_step + committed.count()), Durability::strict);
        });
        committed.await_from(writer);
        usleep(static_cast<useconds_t>(random() % 8000));
        writer.kill();
        in_new_process([&] {
            const Backend backend = trial.open();
            const std::int64_t doubtful = first_step + committed.count();
            expect_holds(backend, event(doubtful - 1));
            if (at_step(backend, "cat-0", doubtful)) expect_holds(backend, event(doubtful));
            else expect_lacks(backend, event(doubtful));
        });
    }
}

void several_writers(const Trial& trial) {
    constexpr int ranks = 4;
    constexpr int steps = 6;
    const auto share = [](int rank, int step) {
        return Records{state("rank-" + std::to_string(rank), step, 3000), state("shared", step * ranks + rank)};
    };
    const Signal arrived;
    std::list<Process> writers;
    for (int rank = 0; rank < ranks; ++rank) {
        writers.emplace_back([&] {
            const Backend backend = trial.open();
            for (int step = 0; step < steps; ++step) {
                arrived.raise();
                arrived.await(ranks * (step + 1));
                save(backend, share(rank, step), step % 2 == 0 ? Durability::strict : Durability::relaxed);
            }
            must(backend->finalize());
        });
    }
    // One that fails would leave the others waiting for it.
    while (!writers.empty()) {
        writers.remove_if([](Process& writer) { return writer.ended() && (writer.join(), true); });
        usleep(1000);
    }
    const Backend backend = trial.open();
    for (int turn = 0; turn < ranks * steps; ++turn) expect_holds(backend, share(turn % ranks, turn / ranks));
}

void one_writer_killed(const Trial& trial) {
    const Signal turn;
    Process survivor([&] {
        const Backend backend = trial.open();
        save(backend, {state("survivor", 1)}, Durability::strict);
        turn.raise();
        turn.await(2);
        save(backend, {state("survivor", 2)}, Durability::strict);
    });
    turn.await_from(survivor);
    kill_mid_event(trial);
    turn.raise();
    survivor.join();
    const Backend backend = trial.open();
    for (const Record& record : joined(states(3, 1), {state("survivor", 1), state("survivor", 2)})) {
        expect_survivor(trial, backend, record);
    }
}

} // namespace

Groups durability_checks() {
    const Needs atomic = with(Capability::atomic, persistent);
    const Needs shared = with(Capability::multi_process, persistent);
    return {
        {"durable",
         "What was acknowledged survives",
         {{"reopen", "A new process finds what each earlier one finalized.", persistent, reopen},
          {"strict-commit", "A strict commit survives a kill.", persistent, strict_commit},
          {"strict-covers-earlier", "A strict commit, even an empty one, makes earlier relaxed ones durable.",
           persistent, strict_covers_earlier},
          {"finalize", "After finalize, relaxed commits survive a kill.", persistent, finalize},
          {"relaxed-commit", "With relaxed_survives_kill, a relaxed commit survives a kill.",
           with(Capability::relaxed_survives_kill), relaxed_commit},
          {"killed-mid-event", "After a kill in mid-event, earlier commits stand and the store takes new ones.",
           persistent, killed_mid_event},
          {"strict-syncs", "A strict commit syncs its files, and fails if that does.", on_disk, strict_syncs},
          {"finalize-syncs", "finalize syncs relaxed commits, and fails if that does.", on_disk, finalize_syncs},
          {"full-disk", "On a full disk, commit or finalize says so, and earlier commits stand.", on_disk, full_disk}}},
        {"atomic",
         "An event is seen whole or not at all",
         {{"unseen-until-commit", "No Reader sees an event before its commit.", with(Capability::atomic),
           unseen_until_commit},
          {"unfinished-event", "An event whose process was killed is absent, and is not damage.", atomic,
           unfinished_event},
          {"random-kills", "A kill at any moment leaves each event whole or absent.", atomic, random_kills}}},
        {"processes",
         "Several processes may write",
         {{"several-writers", "Four processes make and write one store at once, and lose nothing.", shared,
           several_writers},
          {"one-killed", "A writer killed in mid-event neither blocks nor harms another.", shared,
           one_writer_killed}}}};
}

} // namespace cairn::conformance
