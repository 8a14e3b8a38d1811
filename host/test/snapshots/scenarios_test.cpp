// What went wrong for users of other checkpoint systems, each named after the system.
#include "engine.hpp"

#include <cstdlib>

namespace cairn::test {
namespace {

TEST_CASE("ngen-datastream: a restart after midnight does not start afresh") {
    const Site site("file", "store/{{date}}");
    // These zones are 24 hours apart, so they never share a date.
    const auto run_in = [&](const char* zone, const Job& job) {
        setenv("TZ", zone, 1);
        tzset();
        const Ending ending = site.run(job);
        const std::string location = load_config(site.config()).value().backend.location();
        unsetenv("TZ");
        tzset();
        return std::pair(ending, location);
    };
    const auto [evening, yesterday] = run_in("WEST+12", {.ranks = 2, .until = 2});
    evening.result.value();
    const auto [morning, today] = run_in("EAST-12", {.ranks = 2, .until = 4, .restores = true});
    CHECK(today != yesterday);
    check_error(morning.result, Kind::IOError, today);
    check_error(site.restore(2, R"({"if_missing": "start_fresh"})").result, Kind::IOError,
                "refused on a path with {{date}}");
}

TEST_CASE("WRF-Hydro: 24 steps, a restore and 24 more equal 48 straight") {
    const Site straight;
    const Site split;
    const std::string daily = R"("save": {"schedule": "daily"})";
    const Ending unbroken = Site::run({.ranks = 4, .until = 48}, straight.config(daily));
    Site::run({.ranks = 4, .until = 24}, split.config(daily));
    check_error(split.run({.ranks = 3, .restores = true, .cells = 13}).result, Kind::NotFound, "'cell-12'");
    const Ending continued = Site::run({.ranks = 3, .until = 48, .restores = true}, split.config(daily));
    CHECK(continued.resumed.step == 24);
    CHECK(continued.cells.at(0).step == 48);
    CHECK(continued.cells == unbroken.cells);
}

TEST_CASE("Smilei: four ranks finish step 10, and three finish step 20") {
    const Site site;
    const std::string config = site.config(R"("save": {"schedule": {"every_steps": 10}})");
    CHECK(Site::run({.ranks = 4, .until = 20, .while_saving = dies_saving(site, 2, 20, 3)}, config).killed);
    const Ending restored = site.restore(4);
    CHECK(restored.restored_step() == 10);
    CHECK(mentions(restored.log, "rank 2 did not finish"));
    expect(cairn_program({"info", config}), 0, "incomplete: missing rank 2");
    expect(cairn_program({"prune", config, "--keep-last", "1"}), 0, "removed 0");
    CHECK(site.restore(4).restored_step() == 10);
}

/// Restores in this process, which is quick enough to repeat for every byte.
Result<std::vector<Cell>> restore_here(const Config& config, std::size_t count) {
    return guarded([&] {
        std::vector<Cell> cells(count);
        const auto coordinator = open_coordinator(config).value();
        for (std::size_t at = 0; at < count; ++at) coordinator->add("cell-" + std::to_string(at), state_of(cells[at]));
        coordinator->restore().value();
        return cells;
    });
}

TEST_CASE("ADIOS2: a store cut at any byte, or with any byte flipped, gives the right state or an error") {
    const Site site;
    const Ending saved = site.run({.until = 2, .cells = 2});
    const Config config = load_config(site.config(R"("restore": {"if_missing": "start_fresh"})")).value();
    const auto check_store = [&](const std::string& name) {
        const auto restored = restore_here(config, saved.cells.size());
        if (restored) CHECK(*restored == saved.cells);
        std::string places;
        const auto verified = open_backend(config.backend)
                                  .value()
                                  ->verify([](const StoredRecord& /*record*/) { return true; },
                                           [&](const Damage& damage) { places += damage.message; });
        REQUIRE_FALSE(verified.has_value());
        CHECK(mentions(places + verified.error().message, name));
    };
    int trials = 0;
    for (const auto& entry : std::vector(std::filesystem::directory_iterator(site.folder / "store"), {})) {
        const std::string whole = read_file(entry);
        for (std::size_t at = 0; at < whole.size(); ++at, ++trials) {
            INFO(entry.path().string(), " at ", at);
            std::string flipped = whole;
            flipped[at] ^= 0x10;
            for (const std::string& harmed : {flipped, whole.substr(0, at)}) {
                std::filesystem::remove(entry); // Some file systems flush a file that is overwritten in place.
                write_file(entry, harmed);
                check_store(entry.path().filename());
            }
        }
        write_file(entry, whole);
    }
    CHECK(trials > 500);
    CHECK(restore_here(config, saved.cells.size()).value() == saved.cells);
}

TEST_CASE("ADIOS2: write 1 to 10, tear the tail, rewind to 5, write 6 to 8, die") {
    for (const Site& site : {Site(), Site("ngsr", ngsr_files)}) {
        site.run({.ranks = 2, .until = 10});
        const bool in_place = !site.open()->traits().capabilities.has(Capability::atomic);
        if (in_place) {
            const std::string file = site.folder / "store/0.ngsr";
            std::filesystem::resize_file(file, read_file(file).rfind(manifest::id_of(0)) + 3);
            const Ending torn = site.restore(3);
            CHECK(torn.restored_step() == 9);
            CHECK(mentions(torn.log, "looking past damage"));
        } else {
            CHECK(site.run({.ranks = 2, .until = 11, .restores = true, .while_saving = dies_saving(site, 1, 11, 1)})
                      .killed);
        }
        const std::string rewind =
            site.config(R"("save": {"schedule": {"every_steps": 1}}, "restore": {"at": {"step": 5}})");
        CHECK(
            Site::run({.ranks = 2, .until = 9, .restores = true, .run = 2, .while_saving = dies_saving(site, 0, 9, 1)},
                      rewind)
                .killed);

        expect(cairn_program({"verify", site.config()}), 0, "");
        const Ending latest = site.restore(3);
        CHECK(latest.restored_step() == 8);
        CHECK(latest.cells.at(0).run == 2);
    }
}

} // namespace
} // namespace cairn::test
