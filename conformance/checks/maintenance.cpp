// erase and compact.
#include "checks/groups.hpp"

#include <unistd.h>

#include <random>

namespace cairn::conformance {
namespace {

void erase_matches(const Trial& trial) {
    const Backend backend =
        trial.open_with(joined(joined(states(3, 1), states(3, 2)), joined(states(3, 3), states(3, 4))));
    must(backend->finalize());
    erase(backend, {{.id = "cat-0", .last_step = 1}, {.first_step = 2, .last_step = 3}});
    expect_lacks(backend, joined({state("cat-0", 1)}, joined(states(3, 2), states(3, 3))));
    expect_holds(backend, joined({state("cat-1", 1), state("cat-2", 1)}, states(3, 4)));
}

void erase_nothing(const Trial& trial) {
    const Backend backend = trial.open_with(states(3, 1));
    must(backend->finalize());
    erase(backend, {});
    erase(backend, {{.id = ""}, {.id = "cat-"}, {.first_step = 2, .last_step = 0}, {.epoch = 0}});
    expect_holds(backend, states(3, 1));
}

void erase_uncovers(const Trial& trial) {
    const Backend backend = trial.open_with({version("a", 1, 1, 10, "first run"), version("a", 1, 1, 20, "rerun")});
    must(backend->finalize());
    save(backend, {version("a", 1, 1, 20, "rerun, again")});
    must(backend->finalize());
    erase(backend, {{.epoch = 20}});
    expect_record(latest(backend, "a"), version("a", 1, 1, 10, "first run"));
}

void erase_then_write(const Trial& trial) {
    const Backend backend = trial.open_with(states(3, 1));
    must(backend->finalize());
    erase(backend, {{}});
    expect_lacks(backend, states(3, 1));
    save(backend, states(3, 1));
    expect_holds(backend, states(3, 1));
}

void erase_durably(const Trial& trial) {
    until_killed([&](const auto& die) {
        trial.fill(joined(states(3, 1), states(3, 2)));
        const Backend backend = trial.open();
        erase(backend, {{.first_step = 2}});
        die();
    });
    const Backend backend = trial.open();
    expect_lacks(backend, states(3, 2));
    expect_holds(backend, states(3, 1));
}

void erase_frees_space(const Trial& trial) {
    const auto used = [&] {
        std::uint64_t bytes = 0;
        for (const auto& file : trial.files()) bytes += std::filesystem::file_size(file);
        return bytes;
    };
    trial.fill(joined(states(100, 1, 30'000), states(3, 2)));
    const std::uint64_t before = used();
    erase(trial.open(), {{.last_step = 1}});
    const std::uint64_t after = used();
    expect(after < before / 2, "far fewer than the " + std::to_string(before) + " bytes on disk before",
           std::to_string(after));
}

void erase_read_only(const Trial& trial) {
    trial.fill(states(3, 1));
    const Filter all;
    expect_error(trial.open(Access::read_only)->erase({&all, 1}, Writers::stopped), Kind::IOError);
    expect_holds(trial.open(), states(3, 1));
}

void expect_live_writer_spared(const Trial& trial, void (*maintain)(const Backend&)) {
    in_new_process([&] { trial.fill(states(3, 1)); });
    const Signal turn;
    Process writer([&] {
        const Backend backend = trial.open();
        save(backend, states(3, 2), Durability::strict);
        turn.raise();
        turn.await(2);
        save(backend, states(3, 3), Durability::strict);
    });
    turn.await_from(writer);
    in_new_process([&] { maintain(trial.open()); });
    turn.raise();
    writer.join();
    expect_holds(trial.open(), joined(states(3, 2), states(3, 3)));
}

void erase_beside_writer(const Trial& trial) {
    expect_live_writer_spared(
        trial, [](const Backend& backend) { erase(backend, {{.last_step = 1}}, Writers::may_be_running); });
}

void compact_beside_writer(const Trial& trial) {
    expect_live_writer_spared(trial, [](const Backend& backend) { must(backend->compact(Writers::may_be_running)); });
}

void compact_keeps_answers(const Trial& trial) {
    const Backend backend = trial.open();
    const Record outranked = version("a", 1, 100, 1, "outranked");
    const Record winner = version("a", 1, 200, 2, "later");
    for (const Record& record : {outranked, version("a", 1, 200, 2, "earlier"), winner}) {
        save(backend, {record});
        must(backend->finalize());
    }
    must(backend->compact(Writers::stopped));
    for (const Backend& opened :
         {backend, trial.has(Capability::persistent) ? trial.open(Access::read_only) : backend}) {
        expect_record(latest(opened, "a"), winner);
        expect_record(at_time(opened, "a", 100), outranked);
    }
}

void compact_killed(const Trial& trial) {
    const Records winners{state("a", 1), state("a", 2), state("a", 3), state("a", 4)};
    std::mt19937_64 random(trial.seed());
    for (int round = 0; round < 6; ++round) {
        const Trial store = trial.another();
        const Signal started;
        Process compactor([&] {
            const Backend backend = store.open();
            for (const Record& winner : winners) {
                // The next round writes this version again, so only the order of writes tells them apart.
                save(backend, {winner, state("a", winner.time_step + 1, 1)});
                must(backend->finalize());
            }
            started.raise();
            must(backend->compact(Writers::stopped));
        });
        started.await_from(compactor);
        usleep(static_cast<useconds_t>(random() % (250U << round)));
        compactor.kill();
        in_new_process([&] { expect_holds(store.open(), winners); });
    }
}

} // namespace

Groups maintenance_checks() {
    const Needs erases = with(Extension::erase);
    const Needs shared = with(Capability::multi_process, persistent);
    return {
        {"erase",
         "The erase extension",
         {{"matches", "erase removes the versions that pass any filter, and no others.", erases, erase_matches},
          {"nothing", "With no filter, or none that matches, erase removes nothing.", erases, erase_nothing},
          {"uncovers", "Erasing a version removes every copy, and uncovers what it outranked.", erases, erase_uncovers},
          {"then-write", "An emptied store is still a store, and takes the erased versions again.", erases,
           erase_then_write},
          {"durable", "What erase removed stays removed after a kill.", with(Extension::erase, persistent),
           erase_durably},
          {"frees-space", "erase gives the space back.", with(Extension::erase, on_disk), erase_frees_space},
          {"read-only", "A backend opened read-only refuses to erase.", with(Extension::erase, persistent),
           erase_read_only},
          {"beside-writer", "erase costs a live writer in another process nothing.", with(Extension::erase, shared),
           erase_beside_writer}}},
        {"compact",
         "The compact extension",
         {{"keeps-answers", "compact keeps every version and the order of writes.", with(Extension::compact),
           compact_keeps_answers},
          {"killed", "A kill during compact changes no answer.", with(Extension::compact, persistent), compact_killed},
          {"beside-writer", "compact costs a live writer in another process nothing.", with(Extension::compact, shared),
           compact_beside_writer}}}};
}

} // namespace cairn::conformance
