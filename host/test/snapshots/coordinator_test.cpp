#include "engine.hpp"

#include <array>
#include <csignal>
#include <thread>

namespace cairn::test {
namespace {

const std::string start_fresh = R"({"if_missing": "start_fresh"})";

Steps saved_under(const std::string& schedule, std::int64_t until) {
    const Site site;
    Site::run({.ranks = 2, .until = until}, site.config(R"("save": {"schedule": )" + schedule + "}")).result.value();
    return site.complete_steps();
}

TEST_CASE("the config sets the schedule") {
    CHECK(saved_under(R"([{"every": "6h"}, "end_of_run"])", 14) == Steps{6, 12, 14});
    CHECK(saved_under(R"([{"every_steps": 2}, "end_of_run"])", 4) == Steps{2, 4});
    CHECK(saved_under(R"({"all_of": ["daily", {"every_steps": 16}]})", 100) == Steps{48, 96});
    CHECK(saved_under(R"(["monthly", "manual", {"wall_clock": "1h"}])", 800) == Steps{744});
}

TEST_CASE("mistakes in save and restore are refused with their place") {
    const Site site;
    const auto refused = [&](const std::string& sections, std::string_view part) {
        check_error(load_config(site.config(sections)), Kind::IOError, part);
    };
    refused(R"("save": {"keep": {}})", "save.keep: this would keep nothing");
    refused(R"("save": {"keep": {"last": 0}})", "keep nothing");
    refused(R"("save": {"keep": {"last": -1}})", "save.keep.last");
    refused(R"("save": {"schedule": []})", "the list is empty");
    refused(R"("save": {"schedule": ["dayly"]})", "daily");
    refused(R"("save": {"schedule": [{"every": 6}]})", "save.schedule[0].every: give simulation time with a unit");
    refused(R"("save": {"schedule": {"every": "0s"}})", "more than 0");
    refused(R"("save": {"schedule": {"every": "1500ms"}})", "whole seconds");
    refused(R"("save": {"schedule": {"every": "1h", "every_steps": 2}})", "exactly one");
    refused(R"("restore": {"at": 120})", R"({"step": 120})");
    refused(R"("restore": {"at": {"time": "2015-02-30"}})", "no day 30");
    refused(R"("restore": {"at": {"time": "2015120106"}})", "2015-12-01T06:00:00Z for the date, or @2015120106");
}

TEST_CASE("a snapshot restores on any number of ranks, by step or by time") {
    for (const Site& site : {Site(), Site("ngsr", ngsr_files)}) {
        const Ending saved = site.run({.ranks = 4, .until = 3});
        for (const int ranks : {1, 3, 13}) CHECK(site.restore(ranks).cells == saved.cells);
        CHECK(site.restore(3, R"({"at": {"step": 1}})").restored_step() == 1);
        CHECK(site.restore(3, R"({"at": {"time": "1970-01-01 02:00"}})").restored_step() == 2);
        check_error(site.restore(2, R"({"at": {"step": 9}, "if_missing": "start_fresh"})").result, Kind::NotFound,
                    "the latest is the snapshot of step 3");
    }
}

TEST_CASE("a run restores from one store and saves to another") {
    const Site from("ngsr", ngsr_files);
    const Site to;
    from.run({.ranks = 2, .until = 2});
    const auto before = read_tree(from.folder / "store");
    const std::string source = R"({"plugin": "ngsr", "options": {"path": ")" + from.folder / ngsr_files + "\"}}";
    const std::string config = to.config(R"("restore": {"backend": )" + source + "}");
    CHECK(Site::run({.ranks = 3, .until = 5, .restores = true}, config).resumed.step == 2);
    CHECK(to.complete_steps() == Steps{5});
    CHECK(read_tree(from.folder / "store") == before);
    expect(cairn_program({"check", config}), 0, from.folder / "store");
}

TEST_CASE("a restore that passes over the run's own later snapshot says so") {
    const Site from;
    from.run({.ranks = 2, .until = 2});
    CHECK(from.restore(2).log.empty());
    CHECK(from.restore(2, R"({"at": {"step": 2}})").log.empty());
    const Ending rewound = from.restore(2, R"({"at": {"step": 1}})");
    CHECK(rewound.restored_step() == 1);
    CHECK(mentions(rewound.log, "rewinding to step 1, past the snapshot of step 2"));
    CHECK(mentions(rewound.log, "remove restore.at from"));

    const Site to;
    const std::string config = to.config(R"("restore": {"backend": {"plugin": "file", "options": {"path": ")" +
                                         from.folder / "store" + "\"}}}");
    const Job job{.ranks = 2, .until = 4, .restores = true};
    CHECK(Site::run(job, config).log.empty());
    const Ending requeued = Site::run(job, config);
    CHECK(mentions(requeued.log, "rewinding to step 2, past the snapshot of step 4"));
    CHECK(mentions(requeued.log, "remove restore.backend from"));
}

TEST_CASE("one rank's failure is every rank's error") {
    const Site site;
    Job job{.ranks = 3, .until = 3};
    job.while_saving = [](int /*rank*/, std::int64_t step, int cell) {
        if (step == 2 && cell == 4) throw std::runtime_error("the model is on fire");
    };
    check_error(site.run(job).result, Kind::IOError, "rank 1: save 'cell-4': the model is on fire");
    CHECK(site.restore(2).restored_step() == 1);
    check_error(Site::run({.ranks = 2}, site.folder / "absent.json").result, Kind::IOError, "absent.json");
    check_error(Site("ngsr", "one.ngsr").run({.ranks = 2, .until = 1}).result, Kind::IOError, "{{rank}}");
}

/// Runs `body` on two ranks, which throws to fail.
void on_two_ranks(const std::string& config, const std::function<void(SnapshotCoordinator&, int rank)>& body) {
    demo::ProcessGroup group(2,
                             [&](const Ranks& ranks) { body(*open_coordinator(config, ranks).value(), ranks.rank); });
    CHECK(group.wait() == demo::ProcessGroup::Outcome::succeeded);
}

template <class AnyResult> void must_fail(const AnyResult& result, std::string_view part) {
    if (result) throw std::runtime_error("it succeeded");
    if (!mentions(result.error().message, part)) result.value();
}

TEST_CASE("ranks that disagree are told so") {
    const Site site;
    int state = 0;
    on_two_ranks(site.config(), [&](SnapshotCoordinator& coordinator, int rank) {
        must_fail(coordinator.save(rank, 0), "rank 0 is at step 0");
        coordinator.add("clock", state_of(state)).value();
        must_fail(coordinator.save(1, 0), "several ranks saved the id 'clock'");
        must_fail(coordinator.restore(), "several ranks saved the id 'clock'");
    });
    on_two_ranks(site.config(), [&](SnapshotCoordinator& coordinator, int rank) {
        if (rank == 1) coordinator.add("cairn::mine", state_of(state));
        must_fail(coordinator.save(1, 0), "rank 1: add the participant 'cairn::mine'");
    });
}

TEST_CASE("after relaxed saves too, an id on two ranks is refused, and costs no older snapshot") {
    for (const std::string keep : {"", R"(, "keep": {"last": 1})"}) {
        const Site site;
        int state = 0;
        const std::string config = site.config(R"("save": {"durability": "relaxed")" + keep + "}");
        on_two_ranks(config, [&](SnapshotCoordinator& coordinator, int rank) {
            coordinator.add("cell-" + std::to_string(rank), state_of(state)).value();
            coordinator.save(1, 0).value();
            coordinator.add("clock", state_of(state)).value();
            coordinator.save(2, 0).value();
            must_fail(coordinator.save(3, 0), "several ranks saved the id 'clock'");
            must_fail(coordinator.restore(), "several ranks saved the id 'clock'");
        });
        CHECK(site.complete_steps() == Steps{1, 2});
    }
}

TEST_CASE("a failed save does not hide a deferred error of the relaxed save before it") {
    const Site site;
    const auto backend = site.open();
    SnapshotCoordinator coordinator(backend, {.save = {Manual{}, Durability::relaxed}});
    int saves = 0;
    const auto save_once = [&](std::vector<char>& scratch) {
        if (++saves > 1) throw std::runtime_error("the model is on fire");
        return std::span<const char>(scratch);
    };
    coordinator.add("model", {save_once, [](std::span<const char> /*state*/) {}}).value();
    coordinator.save(1, 0).value();
    // The easiest way to give any backend a deferred error.
    backend->writer({}, Durability::relaxed).value()->write(Record("dropped", 1, 0, {})).value();

    const Result<void> failed = coordinator.save(2, 0);
    check_error(failed, Kind::IOError, "on fire");
    check_error(failed, Kind::IOError, "dropped without commit");
    check_error(coordinator.finish(), Kind::IOError, "dropped without commit");
    CHECK_FALSE(survey_snapshots(*backend).value().snapshots.at(0).confirmed);
}

SnapshotCoordinator* signalled = nullptr;

TEST_CASE("a signal or a slow clock on one rank saves on all") {
    const Site site;
    on_two_ranks(site.config(R"("save": {"schedule": "manual"})"), [](SnapshotCoordinator& coordinator, int rank) {
        signalled = &coordinator;
        std::signal(SIGUSR1, [](int /*signal*/) { signalled->request_save(); });
        for (int step = 1; step <= 5; ++step) {
            if (rank == 1 && step == 3) std::raise(SIGUSR1);
            if (coordinator.step(step, 0).value().requested != (step == 3)) throw std::runtime_error("wrong step");
        }
    });
    on_two_ranks(site.config(R"("save": {"schedule": {"wall_clock": "20ms"}})"), [](auto& coordinator, int rank) {
        if (rank == 1) std::this_thread::sleep_for(std::chrono::milliseconds(25));
        coordinator.step(7, 0).value();
    });
    CHECK(site.complete_steps() == Steps{3, 7});
    CHECK_FALSE(open_coordinator(site.config()).value()->request_save());
}

TEST_CASE("a failed restore never becomes a fresh start") {
    const Site site;
    const auto coordinator = open_coordinator(site.config()).value();
    check_error(coordinator->restore(), Kind::IOError, "start_fresh");
    check_error(coordinator->step(1, 3600), Kind::IOError, "the restore had failed");
    CHECK_FALSE(std::filesystem::exists(site.folder / "store"));
}

TEST_CASE("start_fresh covers only an absent store and unfinished saves") {
    for (const Site& site : {Site(), Site("ngsr", ngsr_files)}) {
        CHECK(site.restore(2, start_fresh).resumed.fresh);
        CHECK(site.run({.ranks = 3, .until = 1, .while_saving = dies_saving(site, 0, 1, 2)}).killed);
        CHECK(site.restore(2, start_fresh).resumed.fresh);
        check_error(site.restore(2).result, Kind::NotFound, "no complete snapshot");

        const Snapshot unfinished = survey_snapshots(*site.open()).value().snapshots.at(0);
        site.put({"someone-else", unfinished.step, unfinished.time, {}, unfinished.epoch});
        check_error(site.restore(2, start_fresh).result, Kind::NotFound, "someone-else");
    }
}

TEST_CASE("start_fresh is refused behind a link to a volume that is not mounted") {
    for (const Site& site : {Site("file", "link"), Site("file", "link/"), Site("file", "link/a/store"),
                             Site("ngsr", "link/" + ngsr_files), Site(SQLITE_PLUGIN, "link/a/store.db")}) {
        std::filesystem::create_symlink(site.folder / "volume", site.folder / "link");
        check_error(site.restore(2, start_fresh).result, Kind::IOError, "follow");
        std::filesystem::create_directory(site.folder / "volume");
        CHECK(site.restore(2, start_fresh).resumed.fresh);
    }
}

TEST_CASE("start_fresh is refused where only rank 0 finds no store") {
    const Site site;
    const Site unmounted;
    site.run({.ranks = 2, .until = 1});
    const std::string section = R"("restore": )" + start_fresh;
    const std::array configs{unmounted.config(section), site.config(section)};
    demo::ProcessGroup group(2, [&](const Ranks& ranks) {
        must_fail(open_coordinator(configs.at(ranks.rank), ranks).value()->restore(), "rank 1 finds a store");
    });
    CHECK(group.wait() == demo::ProcessGroup::Outcome::succeeded);
}

TEST_CASE("start_fresh with another store to restore from never passes over the run's own snapshots") {
    const Site site;
    const std::string config = site.config(
        R"("restore": {"if_missing": "start_fresh", "backend": {"plugin": "file", "options": {"path": "absent"}}})");
    CHECK(Site::run({.ranks = 2, .until = 2, .restores = true}, config).resumed.fresh);
    check_error(Site::run({.ranks = 2, .until = 4, .restores = true}, config).result, Kind::IOError,
                "remove restore.backend");
    CHECK(site.complete_steps() == Steps{2});
}

TEST_CASE("two killed runs in the same second never add up to a snapshot") {
    const Site site;
    site.run({.ranks = 2, .until = 1, .run = 1, .while_saving = dies_saving(site, 0, 1, 1)});
    site.run({.ranks = 2, .until = 1, .run = 2, .while_saving = dies_saving(site, 1, 1, 1)});
    CHECK(survey_snapshots(*site.open()).value().snapshots.size() == 2);
    CHECK(site.complete_steps().empty());
}

TEST_CASE("saving an earlier step again makes it the latest") {
    const Site site;
    const auto coordinator = open_coordinator(site.config()).value();
    int state = 0;
    coordinator->add("state", state_of(state)).value();
    for (const int step : {5, 2, 2}) {
        ++state;
        coordinator->save(step, 0).value();
    }
    state = 0;
    CHECK(coordinator->restore().value().step == 2);
    CHECK(state == 3);
    CHECK(site.complete_steps() == Steps{5, 2, 2});
}

TEST_CASE("a lost or damaged part of the latest snapshot is an error, not an older state") {
    for (const int ranks : {1, 3}) {
        for (int cell = 0; cell < ranks; ++cell) {
            const Site site;
            const Cell last = site.run({.ranks = ranks, .until = 2}).cells[cell];
            site.damage(last);
            check_error(site.restore(2, start_fresh).result, Kind::Corrupted);
            std::filesystem::remove(site.file_of({last.run ^ 1, last.step, last.value}));
            check_error(site.restore(2, start_fresh).result, Kind::Corrupted,
                        "rank " + std::to_string(cell) + " saved is gone");
            CHECK(site.restore(2, R"({"at": {"step": 1}})").restored_step() == 1);
        }
    }
}

TEST_CASE("on ngsr a restore looks past a torn tail, and past nothing else") {
    const Site site("ngsr", ngsr_files);
    site.run({.ranks = 2, .until = 5});
    const std::string first = site.folder / "store/0.ngsr";
    const std::string whole = read_file(first);
    std::string bytes = whole;
    bytes[bytes.find("NGSR", bytes.size() / 2)] = 'X';
    write_file(first, bytes);
    check_error(site.restore(2, start_fresh).result, Kind::Corrupted, "bad magic");

    bytes = whole.substr(0, whole.rfind(manifest::completion_id));
    bytes[bytes.rfind("format=")] = 'X';
    write_file(first, bytes);
    check_error(site.restore(2).result, Kind::Corrupted, "not a valid manifest");

    write_file(first, whole.substr(0, whole.rfind(manifest::id_of(0))));
    CHECK(site.restore(2).restored_step() == 4);
    write_file(site.folder / "store/2.ngsr", whole.substr(0, whole.find("NGSR", 1)) + "not a record");
    check_error(site.restore(2).result, Kind::Corrupted, "bad magic");
}

TEST_CASE("a snapshot with fewer records than its manifests say is Corrupted") {
    const Site site;
    site.run({.ranks = 2, .until = 1});
    site.open()->erase(std::array{Filter{"cell-11"}}, Writers::stopped).value();
    check_error(site.restore(3).result, Kind::Corrupted, "has lost 1 of its records, among them 'cell-11'");
    check_error(site.run({.restores = true, .cells = 11}).result, Kind::Corrupted, "'cell-11'");
}

TEST_CASE("a store without manifests restores only at a named step or time") {
    const Site site("ngsr", ngsr_files);
    const Cell state{1, 4, 7};
    const std::vector<char> payload(reinterpret_cast<const char*>(&state), reinterpret_cast<const char*>(&state + 1));
    for (int cell = 0; cell < 12; ++cell) site.put({"cell-" + std::to_string(cell), 4, 14'400, payload, 100 + cell});
    check_error(site.restore(2, start_fresh).result, Kind::NotFound, "name their step or time");
    CHECK(site.restore(2, R"({"at": {"step": 4}})").restored_step() == 4);
    CHECK(site.restore(13, R"({"at": {"time": 14400}})").restored_step() == 4);
    check_error(site.restore(2, R"({"at": {"step": 5}, "if_missing": "start_fresh"})").result, Kind::NotFound,
                "cell-0");

    const std::string imported = site.config(R"("restore": {"at": {"step": 4}})");
    const Job first{.ranks = 2, .until = 5, .restores = true, .while_saving = dies_saving(site, 1, 5, 1)};
    CHECK(Site::run(first, imported).killed);
    CHECK(site.restore(3, R"({"at": {"step": 4}})").restored_step() == 4);
    check_error(site.restore(1, R"({"at": {"step": 5}})").result, Kind::NotFound, "no complete snapshot");

    site.put({"cell-3", 4, 99, payload, 200});
    check_error(site.restore(12, R"({"at": {"step": 4}})").result, Kind::IOError, "different runs");
}

} // namespace
} // namespace cairn::test
