// The spool in front of a durable tier that is slow, down or fine.
#include "tiered/test/spooled.hpp"

#include <csignal>
#include <future>

namespace cairn::test {
namespace {

constexpr Durability relaxed = Durability::relaxed;

TEST_CASE_FIXTURE(Spooled, "a relaxed commit makes no request, and drains by itself") {
    const Store held = open_tiered(only_on_demand);
    save(held, {state("a", 1, "held")}, relaxed).value();
    CHECK(proxy.requests() == 0);
    CHECK(listed(open_store("file:" + spool)) == Texts{"held"});

    // Each drains and deletes only its own.
    const Store draining = open_tiered(R"(, "drain_delay": "20ms")");
    save(draining, {state("b", 1, "drained")}, relaxed).value();
    CHECK(eventually([&] { return spooled_segments() == 1; }));
    CHECK(listed(direct()) == Texts{"drained"});
    CHECK(listed(open_store("file:" + spool)) == Texts{"held"});
}

TEST_CASE_FIXTURE(Spooled, "with the durable tier stalled, the bytes are those of the call") {
    stall_uploads();
    const Store store = open_tiered(at_once);
    for (const int step : {1, 2}) {
        auto payload = std::make_unique<std::string>(noise(600'000, step));
        const auto writer = store->writer(some_epoch, relaxed).value();
        writer->write({"a", step, step, *payload}).value();
        std::ranges::fill(*payload, 'x');
        payload.reset();
        writer->commit().value();
        REQUIRE(eventually([&] { return uploads_stalled > 0; }));
    }
    stalled = false;
    store->finalize().value();
    CHECK((listed(direct()) == Texts{noise(600'000, 1), noise(600'000, 2)}));
    CHECK(spooled_segments() == 0);
}

TEST_CASE_FIXTURE(Spooled, "a strict commit, and a Writer at the bound, wait for the durable tier") {
    const Store store = open_tiered(R"(, "backlog": "100kB")");
    Durability durability = Durability::strict;
    stall_uploads();
    SUBCASE("strict") {}
    SUBCASE("at the bound") {
        durability = relaxed;
        save(store, {state("a", 1, noise(100'000))}, relaxed).value();
    }
    auto saving = std::async(std::launch::async, [&] { return save(store, {state("a", 2, "two")}, durability); });
    REQUIRE(eventually([&] { return uploads_stalled > 0; }));
    CHECK(saving.wait_for(100ms) == std::future_status::timeout);
    stalled = false;
    saving.get().value();
    CHECK(direct()->exists().value());
}

TEST_CASE_FIXTURE(Spooled, "an outage loses nothing and keeps the order") {
    const Store store = open_tiered(R"(, "drain_delay": "0ms", "backlog": "100kB")", R"(, "batch_size": "20kB")");
    refuse("PUT", 403, "AccessDenied");
    Texts saved;
    for (int step = 0; step < 10; ++step) {
        save(store, {state("a", step, saved.emplace_back(noise(10'000, step + 1)))}, relaxed).value();
    }
    check_error(save(store, {state("over the bound", 1, "")}, relaxed), Kind::IOError, "AccessDenied");
    for (int again = 0; again < 2; ++again) CHECK(mentions(error_of(store->finalize()), "stay in the spool"));
    CHECK((latest(store, "a") == saved.back()));
    CHECK(spooled_segments() <= 2);

    proxy.forward_all();
    store->finalize().value();
    CHECK((listed(direct()) == saved));
    CHECK(spooled_segments() == 0);
}

TEST_CASE_FIXTURE(Spooled, "the durable tier and the undrained commits decide together") {
    save(direct(), {state("high", 9, "durable"), state("tie", 1, "durable"), state("rerun", 1, "durable", 2000)})
        .value();
    const Store store = open_tiered(only_on_demand);
    save(store, {state("high", 1, "own"), state("tie", 1, "own"), state("rerun", 1, "own")}, relaxed).value();
    const auto answers = [](Reader& reader) {
        Texts found;
        for (const char* id : {"high", "tie", "rerun"}) found.push_back(text_of(reader.find_latest(id).value()));
        return found;
    };
    const auto before_drain = store->reader().value();
    CHECK(answers(*before_drain) == Texts{"durable", "own", "durable"});
    CHECK(latest(open_tiered(), "tie") == "durable");
    store->finalize().value();
    CHECK(answers(*before_drain) == Texts{"durable", "own", "durable"});
    CHECK(answers(*direct()->reader().value()) == Texts{"durable", "own", "durable"});
}

TEST_CASE_FIXTURE(Spooled, "an unreachable durable tier is an error, not an answer from the spool") {
    save(direct(), {state("a", 9, "durable")}).value();
    const Store store = open_tiered(only_on_demand);
    save(store, {state("a", 1, "older")}, relaxed).value();
    refuse("GET", 403, "AccessDenied");
    check_error(find(store, {"a"}), Kind::IOError, "AccessDenied");
    check_error(store->exists(), Kind::IOError, "AccessDenied");
    proxy.forward_all();
    CHECK(latest(store, "a") == "durable");
}

TEST_CASE_FIXTURE(Spooled, "what a killed process left is mentioned, and copy recovers it") {
    const std::string run = config(tiered(only_on_demand));
    Child killed([&] {
        const Store store = open_store(run);
        save(store, {state("a", 1, "drained")}).value();
        save(store, {state("a", 2, "left")}, relaxed).value();
        const auto unfinished = store->writer(some_epoch, relaxed).value();
        unfinished->write(state("a", 3, noise(600'000))).value();
        ::raise(SIGKILL);
    });
    REQUIRE(killed.wait() == 128 + SIGKILL);
    const Finished next = run_program({cairn_program, "get", run, "a"});
    CHECK(next.out == "drained");
    CHECK(mentions(next.err, "cairn copy file:" + spool));
    check_run(run_program({cairn_program, "verify", "file:" + spool}), 0, "");
    check_run(run_program({cairn_program, "copy", "file:" + spool, run}), 0, "");
    CHECK(listed(direct()) == Texts{"drained", "left"});
}

TEST_CASE_FIXTURE(Spooled, "a backend that outlives main still drains") {
    check_run(run_program({forgetful_engine, config(tiered(only_on_demand))}), 0, "");
    CHECK(listed(direct()) == Texts{"strict", "relaxed", "relaxed", "relaxed"});
    CHECK(spooled_segments() == 0);
}

TEST_CASE_FIXTURE(Spooled, "a spool that is wiped or full loses no commit") {
    const Store store = open_tiered(only_on_demand);
    save(store, {state("a", 1, "one")}, relaxed).value();
    std::filesystem::remove_all(spool);
    store->finalize().value();
    {
        const ScopedLimit small_disk(RLIMIT_FSIZE, 100'000);
        save(store, {state("a", 2, "two")}, relaxed).value();
        check_error(save(store, {state("a", 3, noise(600'000))}, relaxed), Kind::IOError, spool);
    }
    save(store, {state("a", 4, "four")}).value();
    CHECK(listed(direct()) == Texts{"one", "two", "four"});
    CHECK(spooled_segments() == 0);
}

TEST_CASE_FIXTURE(Spooled, "what is erased beside an open Writer stays erased") {
    const Store store = open_tiered(only_on_demand);
    save(store, {state("old", 1, "")}, relaxed).value();
    const auto writer = store->writer(some_epoch, relaxed).value();
    writer->write(state("new", 2, "new")).value();
    const Filter old{"old"};
    store->erase({&old, 1}, Writers::may_be_running).value();
    check_error(find(store, {"old"}), Kind::NotFound);
    writer->commit().value();
    check_error(find(store, {"old"}), Kind::NotFound);
    CHECK(latest(store, "new") == "new");
}

TEST_CASE_FIXTURE(Spooled, "a spool inside the durable store, or among other files, is refused") {
    for (const char* durable : {"spool", "./spool/", "."}) {
        const std::string inner = R"({"plugin": "file", "options": {"path": ")" + std::string(durable) + "\"}}";
        check_error(
            open_backend(config(R"({"plugin": "tiered", "options": {"path": "spool", "durable": )" + inner + "}}")),
            Kind::IOError, "outside the durable store");
    }
    write_file(spool + "/notes.txt", "");
    check_error(save(open_tiered(), {state("a", 1, "")}, relaxed), Kind::IOError, "notes.txt");
}

} // namespace
} // namespace cairn::test
