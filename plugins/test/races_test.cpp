// An erase takes turns, call by call, with another process that is rewriting the same files.
#include "tools/sabotage.hpp"
#include "tools/site.hpp"
#include "tools/stepper.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

namespace cairn::faults {
namespace {

constexpr std::int64_t last_raced_step = 4;
constexpr Filter no_step{.first_step = 0, .last_step = 0};
constexpr std::size_t to_the_end = std::numeric_limits<std::size_t>::max();

/// Steps 1 and 2 share a file, and the others have one each.
struct Race {
    enum class Rival { compact, erase, repair };

    std::string name;
    Rival rival;
    Filter erased;
    Filter erased_by_rival = no_step;
};

/// What a kill of both processes would leave, and which of the erases had succeeded by then.
struct Scene {
    Image image;
    std::vector<Filter> gone;
};

Record raced_record(std::int64_t step) {
    return made_record("a", step, 2000);
}

Image starting_image(const Site& site, const Race& race) {
    lay_image(site.root(), {});
    test::Child writer([&] {
        const Backend backend = site.open().value();
        for (std::int64_t step = 1; step <= last_raced_step; ++step) {
            save(*backend, {raced_record(step)}, Durability::relaxed).value();
            if (step > 1) backend->finalize().value();
        }
    });
    REQUIRE(writer.wait() == 0);
    Image image = take_image(site.root());
    if (race.rival == Race::Rival::repair) damage_payload(image, raced_record(1));
    return image;
}

/// Either process may be told to try again.
bool has_worked(const Result<MaintenanceReport>& report) {
    if (!report) demand_kind(report.error(), Kind::IOError);
    return report && report->files_skipped == 0;
}

Result<MaintenanceReport> rewrite(RecordBackend& backend, const Race& race) {
    if (race.rival == Race::Rival::compact) return backend.compact(Writers::may_be_running);
    if (race.rival == Race::Rival::erase) return backend.erase({&race.erased_by_rival, 1}, Writers::may_be_running);
    return backend.repair(Writers::may_be_running, RepairMode::apply, {});
}

void check_scene(const Site& site, const Race& race, const Scene& scene) {
    lay_image(site.root(), scene.image);
    const Backend backend = site.open().value();
    const auto check_records = [&] {
        const auto reader = backend->reader().value();
        for (std::int64_t step = 1; step <= last_raced_step; ++step) {
            const Record record = raced_record(step);
            const Result<Record> found = reader->find_at_step(record.id, step);
            const std::string what = "step " + std::to_string(step);
            if (std::ranges::any_of(scene.gone, [&](const Filter& filter) { return filter.passes(record); })) {
                demand(!found && found.error().kind == Kind::NotFound, what + " is back in:" + describe(scene.image));
            } else if (!race.erased.passes(record) && !race.erased_by_rival.passes(record)) {
                demand(found && *found == record, what + " is lost from:" + describe(scene.image));
            }
        }
    };
    check_records();
    backend->compact(Writers::stopped).value();
    check_records();
    const std::string left = describe(take_image(site.root()));
    demand(left.find("rewrite-") == std::string::npos, "markers stay with the writers stopped:" + left);
}

/// The rival and the erase take turns of so many calls, and then the erase and the rival finish. Returns the number of
/// the rival's calls.
std::size_t run_race(const Site& site, const Race& race, const Image& start, const std::vector<std::size_t>& turns) {
    lay_image(site.root(), start);
    Stepper rival([&] { return has_worked(rewrite(*site.open().value(), race)); });
    Stepper eraser([&] { return has_worked(site.open().value()->erase({&race.erased, 1}, Writers::may_be_running)); });

    std::vector<Scene> scenes;
    std::size_t rival_calls = 0;
    const auto play = [&](Stepper& player, std::size_t calls) {
        for (std::size_t call = 0; call < calls && player.step(); ++call) {
            rival_calls += &player == &rival ? 1 : 0;
            Scene scene;
            if (eraser.has_succeeded()) scene.gone.push_back(race.erased);
            if (rival.has_succeeded()) scene.gone.push_back(race.erased_by_rival);
            if (scene.gone.empty()) continue;
            scene.image = take_image(site.root());
            const bool is_new = scenes.empty() || scenes.back().gone.size() != scene.gone.size() ||
                                scenes.back().image.size() != scene.image.size() ||
                                (!site.subject().is_slow() && scenes.back().image != scene.image);
            if (is_new) scenes.push_back(std::move(scene));
        }
    };
    for (std::size_t turn = 0; turn < turns.size(); ++turn) play(turn % 2 == 0 ? rival : eraser, turns[turn]);
    play(eraser, to_the_end);
    if (turns.size() == 1) REQUIRE_MESSAGE(eraser.has_succeeded(), "a stalled process has held up the erase");
    play(rival, to_the_end);
    if (scenes.empty()) scenes.push_back({take_image(site.root()), {}});

    // This process never opens the store, so it has no thread of a plugin's to fork.
    test::Child checker([&] {
        const Saboteur quick_syncs;
        const Exposure exposure(quick_syncs);
        for (const Scene& scene : scenes) check_scene(site, race, scene);
    });
    REQUIRE(checker.wait() == 0);
    return rival_calls;
}

TEST_CASE("races: what an erase has removed never comes back, and nothing else goes") {
    const std::vector<Race> races{
        {"compact", Race::Rival::compact, {.first_step = 2, .last_step = 3}},
        {"another erase", Race::Rival::erase, {.first_step = 2, .last_step = 2}, {.last_step = 1}},
        {"repair", Race::Rival::repair, {.last_step = 2}}};
    std::mt19937_64 random(seed());
    for (const Subject& subject : subjects({"file", "hdf5", "tiledb"})) {
        if (subject.name != subject.plugin()) continue;
        const Site site(subject);
        std::size_t orders = 0;
        for (const Race& race : races) {
            if (race.rival == Race::Rival::repair && !site.has(Capability::checksummed)) continue;
            INFO(subject.name, ", beside ", race.name);
            const Image start = starting_image(site, race);
            const std::size_t calls = run_race(site, race, start, {to_the_end});
            const std::size_t stride = subject.is_slow() ? calls / (2 * effort()) + 1 : 1;
            for (std::size_t first = random() % stride; first < calls; first += stride, ++orders) {
                INFO("which stalls before call ", first);
                run_race(site, race, start, {first});
            }
            for (std::size_t round = 0; round < (stride == 1 ? 15 : 1) * effort(); ++round, ++orders) {
                std::vector<std::size_t> turns(6);
                for (std::size_t& turn : turns) turn = random() % (calls * 2 / 3);
                CAPTURE(round);
                run_race(site, race, start, turns);
            }
        }
        tally(subject.name, orders, "orders of an erase and a rewrite");
    }
}

} // namespace
} // namespace cairn::faults
