#include "engine.hpp"

namespace cairn::test {
namespace {

std::size_t count_records(const Site& site, const Filter& filter = {}) {
    std::size_t count = 0;
    site.open()->list(filter, Payloads::skip, [&](const StoredRecord& /*record*/) { return ++count > 0; }).value();
    return count;
}

TEST_CASE("keep holds the last snapshots, and one for each period") {
    for (const std::string durability : {"strict", "relaxed"}) {
        const Site site;
        const std::string save =
            R"("save": {"schedule": {"every": "6h"}, "keep": {"last": 2, "daily": 3}, "durability": ")";
        Site::run({.ranks = 2, .until = 84}, site.config(save + durability + "\"}")).result.value();
        CHECK(site.complete_steps() == Steps{42, 66, 78, 84});
        CHECK(count_records(site, {"cell-0"}) == 4);
        CHECK(site.restore(3, R"({"at": {"step": 42}})").restored_step() == 42);
    }
}

TEST_CASE("hours and months count in simulation time") {
    const Site site;
    const auto coordinator = open_coordinator(site.config()).value();
    std::int64_t step = 0;
    for (const char* time :
         {"2015-11-30", "2015-12-01", "2015-12-31", "2016-01-01 05:59", "2016-01-01 06:00", "2016-01-01 06:30"}) {
        coordinator->save(++step, parse_timestamp(time).value()).value();
    }
    prune(*site.open(), {.hourly = 2, .monthly = 2}).value();
    CHECK(site.complete_steps() == Steps{3, 4, 6});
    check_error(prune(*site.open(), {}), Kind::IOError, "the policy is empty");
}

TEST_CASE("with keep.last the store stops growing, across kills too") {
    const Site site;
    const std::string config = site.config(R"("save": {"schedule": {"every_steps": 1}, "keep": {"last": 2}})");
    Site::run({.ranks = 2, .until = 4}, config);
    const std::size_t records = count_records(site);
    const std::size_t files = read_tree(site.folder / "store").size();
    Site::run({.ranks = 2, .until = 9, .restores = true, .while_saving = dies_saving(site, 0, 7, 1)}, config);
    Site::run({.ranks = 2, .until = 20, .restores = true}, config).result.value();
    prune(*site.open(), {.last = 2}, {.writers = Writers::stopped}).value();
    CHECK(count_records(site) == records);
    CHECK(read_tree(site.folder / "store").size() == files);
}

TEST_CASE("retention spares what no coordinator wrote, even at the same step and epoch") {
    const Site site;
    site.run({.ranks = 2, .until = 3});
    const Snapshot first = survey_snapshots(*site.open()).value().snapshots.at(0);
    site.put({"same-second", first.step, first.time, {}, first.epoch});
    site.put({"cell-0", 2, 7200, {}, 1});
    prune(*site.open(), {.last = 1}).value();
    CHECK(site.complete_steps() == Steps{3});
    CHECK(count_records(site, {std::nullopt, 1, 2}) == 2);
    CHECK(count_records(site, {"same-second"}) == 1);
}

TEST_CASE("prune removes nothing while the latest snapshot is damaged") {
    const Site site;
    site.damage(site.run({.ranks = 2, .until = 3}).cells[5]);
    const auto before = read_tree(site.folder / "store");
    check_error(prune(*site.open(), {.last = 1}), Kind::Corrupted);
    CHECK(read_tree(site.folder / "store") == before);
}

TEST_CASE("prune keeps a durable snapshot while the later ones may not be") {
    const Site site;
    site.run({.until = 2});
    const auto running = open_coordinator(site.config(R"("save": {"durability": "relaxed"})")).value();
    running->save(3, 0).value();
    prune(*site.open(), {.last = 1}).value();
    CHECK(site.complete_steps() == Steps{2, 3});
    running->finish().value();
    prune(*site.open(), {.last = 1}).value();
    CHECK(site.complete_steps() == Steps{3});
}

TEST_CASE("without manifests, only steps that hold every id count") {
    const Site site;
    for (int step = 1; step <= 5; ++step) site.put({"a", step, step, {}, 10 + step});
    for (const int step : {1, 2, 4}) site.put({"b", step, step, {}, 10 + step});
    prune(*site.open(), {.last = 2}).value();
    CHECK(count_records(site, {std::nullopt, 1, 1}) == 0);
    CHECK(count_records(site) == 6);

    SUBCASE("a rerun from step 0 is newer") {
        site.put({"a", 0, 0, {}, 99});
        prune(*site.open(), {.last = 1}).value();
        CHECK(count_records(site, {std::nullopt, 0, 3}) == 1);
    }
    SUBCASE("a step that a killed rerun overwrote in part is not the only one left") {
        for (const char* id : {"a", "b"}) site.put({id, 2, 2, {}, 90});
        site.put({"a", 4, 4, {}, 91});
        prune(*site.open(), {.last = 1}).value();
        CHECK(count_records(site, {std::nullopt, 2, 2}) == 4);
        CHECK(count_records(site, {std::nullopt, 3, 3}) == 0);
    }
    SUBCASE("with no such step nothing goes") {
        site.put({"c", 9, 9, {}, 99});
        CHECK(prune(*site.open(), {.last = 1}).value().removed.empty());
        CHECK(count_records(site) == 7);
    }
}

} // namespace
} // namespace cairn::test
