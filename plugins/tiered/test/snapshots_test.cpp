// The coordinator, saving in the background.
#include "tiered/test/spooled.hpp"

#include <cairn/coordinator.hpp>

#include <barrier>
#include <csignal>

namespace cairn::test {
namespace {

constexpr const char* in_background = R"(, "save": {"durability": "relaxed", "keep": {"last": 1}})";

/// Twenty states that all hold the number of the step.
struct Forecast {
    explicit Forecast(const std::string& config, const Ranks& ranks = {})
        : coordinator(open_coordinator(config, ranks).value()) {
        for (std::size_t n = ranks.rank; n < states.size(); n += ranks.size) {
            coordinator->add("cat-" + std::to_string(n), state_of(states[n])).value();
        }
    }

    Result<void> save(std::int64_t step) {
        std::ranges::fill(states, std::vector<std::int64_t>(500, step));
        return coordinator->save(step, step * 3600);
    }

    std::int64_t restore() {
        const std::int64_t step = coordinator->restore().value().step;
        CHECK(std::ranges::count(states, std::vector<std::int64_t>(500, step)) == std::ssize(states));
        return step;
    }

    std::vector<std::vector<std::int64_t>> states{20};
    std::unique_ptr<SnapshotCoordinator> coordinator;
};

TEST_CASE_FIXTURE(Spooled, "a relaxed save returns early, and retention spares the last snapshot that has arrived") {
    Forecast forecast(config(tiered(at_once, R"(, "batch_size": "10kB")"), in_background));
    forecast.save(1).value();
    forecast.coordinator->finish().value();

    stall_uploads();
    forecast.save(2).value();
    REQUIRE(eventually([&] { return uploads_stalled > 0; }));
    CHECK(listed(direct(), {.first_step = 2}).empty());
    check_run(run_program({cairn_program, "prune", url, "--keep-last", "1"}), 0, "");
    CHECK(Forecast(url).restore() == 1);

    stalled = false;
    forecast.coordinator->finish().value();
    CHECK(Forecast(url).restore() == 2);
    CHECK(listed(direct(), {.last_step = 1}).empty());
}

TEST_CASE_FIXTURE(Spooled, "a save that never arrives fails the next, and costs no older snapshot") {
    Forecast forecast(config(tiered(only_on_demand), in_background));
    forecast.save(1).value();
    forecast.save(2).value();
    refuse("PUT", 403, "AccessDenied");
    check_error(forecast.save(3), Kind::IOError, "AccessDenied");
    CHECK(Forecast(url).restore() == 1);
    proxy.forward_all();
}

TEST_CASE_FIXTURE(Spooled, "after a drain, a wiped spool changes neither the step nor the bytes") {
    const std::string run = config(tiered(), in_background);
    {
        Forecast forecast(run);
        for (const int step : {1, 2}) forecast.save(step).value();
        forecast.coordinator->finish().value();
    }
    std::filesystem::remove_all(spool);
    CHECK(Forecast(run).restore() == 2);
}

TEST_CASE_FIXTURE(Spooled, "a snapshot that two nodes had only spooled is whole once both spools are copied") {
    const std::string text = read_file(config(tiered(only_on_demand), in_background));
    const Texts nodes{folder / "node-0", folder / "node-1"};
    for (const std::string& node : nodes) write_file(node + "/run.json", text);
    Child killed([&] {
        std::barrier<> both(2);
        std::array<std::int64_t, 2> offers{};
        const auto run_rank = [&](int rank) {
            const auto maximum = [&](std::int64_t offer) {
                offers.at(rank) = offer;
                both.arrive_and_wait();
                const std::int64_t largest = std::ranges::max(offers);
                both.arrive_and_wait();
                return largest;
            };
            Forecast forecast(nodes[rank] + "/run.json", {rank, 2, maximum});
            for (const int step : {1, 2}) forecast.save(step).value();
            maximum(0);
            ::raise(SIGKILL);
        };
        const std::jthread other(run_rank, 1);
        run_rank(0);
    });
    REQUIRE(killed.wait() == 128 + SIGKILL);
    for (const std::string& node : nodes) {
        CHECK(Forecast(url).restore() == 1);
        check_run(run_program({cairn_program, "copy", "file:" + node + "/spool", node + "/run.json"}), 0, "");
    }
    CHECK(Forecast(url).restore() == 2);
}

TEST_CASE_FIXTURE(Spooled, "the demo restarts exactly, also with the spool wiped after the kill") {
    const std::string output = folder / "output";
    write_file(output, "");
    const auto wiped = std::make_shared<std::atomic<std::uintmax_t>>();
    std::string run;
    SUBCASE("strict saves, with the spool kept") {
        run = config(tiered());
        *wiped = 1;
    }
    SUBCASE("relaxed saves, with the spool wiped") {
        run = config(tiered(), in_background);
        // The demo looks at the store between the kill and the restart, and waits here meanwhile.
        proxy.set_rule([=, spool = spool, once = std::make_shared<std::once_flag>()](const Request& request) {
            if (mentions(read_file(output), "SIGKILL")) {
                std::call_once(*once, [&] { *wiped = std::filesystem::remove_all(spool); });
            }
            return request.forward();
        });
    }
    const Finished demo = run_program({"sh", "-c", R"("$0" "$1" >"$2" && cat "$2")", demo_program, run, output});
    check_run(demo, 0, "identical");
    CHECK(*wiped > 0);
}

} // namespace
} // namespace cairn::test
