// Random runs on one store: any number of ranks, rewinds, retention, and kills at any moment of a save or a prune.
// After each, a restore must give one run's one step, and no earlier than the last save that was acknowledged.
// CAIRN_TEST_SEED and CAIRN_TEST_ROUNDS choose other and longer histories.
#include "engine.hpp"

#include <sys/time.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <random>

namespace cairn::test {
namespace {

int from_environment(const char* name, int fallback) {
    const char* text = std::getenv(name);
    return text ? std::stoi(text) : fallback;
}

/// Ends this process, with no chance to tidy up, in the middle of whatever it is doing by then.
void die_after(int microseconds) {
    const itimerval once{{}, {0, microseconds}};
    setitimer(ITIMER_REAL, &once, nullptr);
}

class History {
public:
    History(const Site& site, unsigned seed)
        : site_(site), random_(seed), prunes_(site.open()->supports(Extension::erase)) {
        latest_ = site.run({.ranks = 2, .until = 1}).cells;
    }

    void run_once(std::int64_t run) {
        const Steps steps = steps_to_name();
        const bool rewinds = pick(0, 3) == 0;
        const std::int64_t from = rewinds ? steps.at(pick(0, static_cast<int>(steps.size()) - 1)) : latest_[0].step;
        const std::string keep =
            prunes_ && pick(0, 1) == 0 ? R"(, "keep": {"last": )" + std::to_string(pick(1, 3)) + "}" : "";
        const std::string at = rewinds ? R"({"step": )" + std::to_string(from) + "}" : R"("latest")";
        const std::string durability = pick(0, 3) == 0 ? "relaxed" : "strict";

        const demo::Shared<std::atomic<std::int64_t>> acknowledged;
        Job job{.ranks = pick(1, 5), .until = from + pick(1, 4), .restores = true, .run = run};
        job.after_save = [&](std::int64_t step) { *acknowledged = step; };
        plan_kill(job, from);
        const Ending ending =
            Site::run(job, site_.config(R"("save": {"schedule": {"every_steps": 1}, "durability": ")" + durability +
                                        '"' + keep + R"(}, "restore": {"at": )" + at + "}"));
        ending.result.value();
        kills += ending.killed ? 1 : 0;
        if (prunes_ && pick(0, 2) == 0) prune_and_perhaps_die();
        const bool may_drop = ending.killed && durability == "relaxed" &&
                              !site_.open()->traits().capabilities.has(Capability::relaxed_survives_kill);
        check_latest(run, may_drop ? 0 : acknowledged->load(), from, std::max(acknowledged->load(), from) + 1);
    }

    /// What retention has kept must be whole, and must be what an unbroken run would have had.
    void check_every_snapshot() {
        for (const std::int64_t step : steps_to_name()) {
            const Ending restored = site_.restore(pick(1, 3), R"({"at": {"step": )" + std::to_string(step) + "}}");
            CHECK(restored.restored_step() == step);
            check_values(restored);
        }
    }

    int kills = 0;

private:
    int pick(int lowest, int highest) { return lowest + static_cast<int>(random_() % (highest - lowest + 1U)); }

    /// A half-pruned snapshot looks like one that lost a file, so naming its step is an error. It must not give way to
    /// an older run's, which the same prune was about to remove.
    Steps steps_to_name() const {
        std::map<std::int64_t, bool> restorable;
        const Survey survey = survey_snapshots(*site_.open()).value();
        for (const Snapshot& snapshot : survey.snapshots) {
            if (snapshot.complete() || snapshot.confirmed) restorable[snapshot.step] = snapshot.complete();
        }
        Steps steps;
        for (const auto& [step, whole] : restorable) {
            if (whole) steps.push_back(step);
        }
        return steps;
    }

    void plan_kill(Job& job, std::int64_t from) {
        const int victim = pick(0, 1) == 0 ? 0 : pick(0, job.ranks - 1);
        const std::int64_t fatal_step = from + pick(1, static_cast<int>(job.until - from));
        const int delay = pick(0, 2) == 0 ? 1 : 1 << pick(5, 13);
        const int way = pick(0, 4);
        if (way == 0) return;
        if (way == 1) {
            job.before_collective = [victim, left = pick(18, 45)](int rank) mutable {
                if (rank == victim && --left == 0) std::raise(SIGKILL);
            };
            return;
        }
        job.while_saving = [=](int rank, std::int64_t step, int cell) {
            if (step == fatal_step && rank == victim && cell == victim) die_after(delay);
        };
    }

    void prune_and_perhaps_die() {
        const RetentionPolicy policy{.last = static_cast<std::uint64_t>(pick(1, 3))};
        const Writers writers = pick(0, 1) == 0 ? Writers::stopped : Writers::may_be_running;
        const int delay = 1 << pick(8, 15);
        const int status = Child([&] {
                               const auto backend = site_.open();
                               die_after(delay);
                               prune(*backend, policy, {.writers = writers}).value();
                           }).wait();
        CHECK((status == 0 || status == 128 + SIGALRM));
    }

    /// `promised` is the last step that this run was told is safe, or 0. It began after `from`, and never passed
    /// `reached`.
    void check_latest(std::int64_t run, std::int64_t promised, std::int64_t from, std::int64_t reached) {
        const Ending restored = site_.restore(pick(1, 5));
        const std::int64_t step = restored.restored_step();
        if (restored.cells[0].run == run) {
            CHECK(step > from);
            CHECK(step >= promised);
            CHECK(step <= reached);
        } else {
            CHECK(promised == 0);
            CHECK(restored.cells == latest_);
        }
        check_values(restored);
        latest_ = restored.cells;
    }

    static void check_values(const Ending& restored) {
        for (std::size_t cell = 0; cell < restored.cells.size(); ++cell) {
            Cell expected;
            while (expected.step < restored.resumed.step) expected.advance(static_cast<int>(cell));
            CHECK(restored.cells[cell].value == expected.value);
        }
    }

    const Site& site_;
    std::mt19937 random_;
    bool prunes_;
    std::vector<Cell> latest_;
};

void check_histories(const Site& site, int usual_rounds) {
    const int seed = from_environment("CAIRN_TEST_SEED", 1);
    const int rounds = from_environment("CAIRN_TEST_ROUNDS", usual_rounds);
    History history(site, static_cast<unsigned>(seed));
    for (int round = 1; round <= rounds; ++round) {
        INFO("seed ", seed, ", round ", round);
        history.run_once(round + 1);
        if (round % 20 == 0) history.check_every_snapshot();
    }
    CHECK(history.kills >= rounds / 8);
}

TEST_CASE("random kills, rewinds, rank counts and pruning never mix or lose a snapshot") {
    SUBCASE("file") {
        check_histories(Site(), 120);
    }
    SUBCASE("ngsr") {
        check_histories(Site("ngsr", ngsr_files), 60);
    }
    SUBCASE("sqlite") {
        check_histories(Site(SQLITE_PLUGIN, "store.db"), 20);
    }
}

} // namespace
} // namespace cairn::test
