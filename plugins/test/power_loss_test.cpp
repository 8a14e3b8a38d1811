// The power is cut before each call of a run that changes the disk, and after each that cairn acknowledges.
#include "support/process.hpp"
#include "tools/disk.hpp"
#include "tools/model.hpp"
#include "tools/mount.hpp"
#include "tools/run.hpp"

#include <doctest/doctest.h>

#include <set>

namespace cairn::faults {
namespace {

using Share = Disk::Share;

/// Collects what a power cut could leave at each point of a run, each with the promise of that moment.
template <class Promise> class Cuts {
public:
    /// `summarize` tells different promises apart.
    Cuts(const Site& site, const Promise& promise, std::string (*summarize)(const Promise&),
         std::size_t random_outcomes, std::mt19937_64& random)
        : disk_(site.root(), order_needed_by(site)), promise_(promise), summarize_(summarize), random_(random),
          sparseness_(site.subject().is_slow() ? 300 : 1) {
        for (std::size_t i = 0; i < random_outcomes; ++i)
            lucks_.push_back({i % 2 == 0 ? Share::all : Share::some, Share::some});
    }

    void cut() {
        disk_.look();
        for (const Disk::Luck luck : lucks_) {
            if (sparseness_ > 1 && random_() % sparseness_ != 0) continue;
            Image image = disk_.after_power_cut(luck, random_);
            std::string text = summarize_(promise_);
            for (const auto& [name, bytes] : image) text += name + std::to_string(std::hash<std::string>{}(bytes));
            if (seen_.insert(text).second) outcomes.emplace_back(std::move(image), promise_);
        }
    }

    const Saboteur saboteur{[this](Call call, int descriptor) {
        if (changes_the_disk(call)) cut();
        if (call == Call::sync) disk_.sync(descriptor, true);
        return Verdict{};
    }};
    std::vector<std::pair<Image, Promise>> outcomes;

private:
    Disk disk_;
    const Promise& promise_;
    std::string (*summarize_)(const Promise&);
    std::mt19937_64& random_;
    std::size_t sparseness_;
    std::vector<Disk::Luck> lucks_{{Share::none, Share::none}, {Share::all, Share::none}, {Share::all, Share::all}};
    std::set<std::string> seen_;
};

std::string fates_of(const Ledger& ledger) {
    std::string text(1, ledger.damage_may_show ? 'd' : 'w');
    for (const auto& [step, event] : ledger.events) text += std::to_string(static_cast<int>(event.fate));
    return text;
}

/// Returns the number of different outcomes that it checked.
std::size_t cut_at_every_point(const Site& site, const Script& script, std::size_t random_outcomes,
                               std::mt19937_64& random) {
    Run run(site, script);
    Cuts<Ledger> cuts(site, run.ledger(), fates_of, random_outcomes, random);
    run.play(cuts.saboteur, [&] { cuts.cut(); });
    cuts.cut();
    REQUIRE(run.errors().empty());
    check_power_cuts(site, cuts.outcomes);
    return cuts.outcomes.size();
}

/// HDF5 makes many small writes, and each is a point.
std::size_t random_outcomes_for(const Subject& subject) {
    return subject.plugin() == "hdf5" ? 1 : 6;
}

TEST_CASE("power-loss: every acknowledged commit survives, with no repair") {
    std::mt19937_64 random(seed());
    for (const Subject& subject : subjects({"file", "hdf5", "ngsr", "tiledb", "tiered"})) {
        const Site site(subject);
        std::size_t outcomes = 0;
        for (const Script& script : scripts_for(site)) {
            INFO(subject.name, ", ", script.name());
            for (std::size_t round = 0; round < effort(); ++round) {
                if (script.is_large() && subject.name != "file" && round != 1) continue;
                if (subject.is_slow() && script.plot == Script::Plot::chatter && round != 1) continue;
                outcomes +=
                    cut_at_every_point(site, script, script.is_large() ? 1 : random_outcomes_for(subject), random);
            }
        }
        tally(subject.name, outcomes, "different outcomes of a power cut");
    }
}

TEST_CASE("power-loss: a restart finds the last snapshot that was acknowledged, or a later one") {
    std::mt19937_64 random(seed());
    for (const Subject& subject : subjects({"file", "hdf5", "ngsr", "tiledb", "tiered"})) {
        const Site site(subject);
        std::size_t outcomes = 0;
        for (std::size_t round = 0; round < (subject.plugin() == "hdf5" || subject.is_slow() ? 1 : 2) * effort();
             ++round) {
            const Durability durability = round % 2 == 0 ? Durability::relaxed : Durability::strict;
            lay_image(site.root(), {});
            std::int64_t safe_step = 0;
            Cuts<std::int64_t> cuts(
                site, safe_step, [](const std::int64_t& step) { return std::to_string(step); },
                random_outcomes_for(subject), random);
            {
                const Exposure exposure(cuts.saboteur);
                Model model(site.open().value(), durability);
                for (std::int64_t step = 1; step <= 3; ++step) {
                    model.save(step);
                    safe_step = durability == Durability::strict ? step : step - 1;
                }
                model.finish();
                safe_step = 3;
            }
            cuts.cut();
            for (const auto& outcome : cuts.outcomes) {
                INFO(subject.name, ", round ", round, ", after a power cut that left:", describe(outcome.first));
                lay_image(site.root(), outcome.first);
                Model model(site.open().value(), durability);
                const Result<std::int64_t> step = guarded([&] { return model.restore(); });
                // A first save that is cut inside a record looks like damage, which never allows a fresh start.
                if (!step && outcome.second == 0 && !site.has(Capability::atomic)) {
                    demand_kind(step.error(), Kind::Corrupted);
                    continue;
                }
                REQUIRE(step.value() >= outcome.second);
                model.save(10);
                model.finish();
                REQUIRE(Model(site.open().value(), durability).restore() == 10);
            }
            outcomes += cuts.outcomes.size();
        }
        tally(subject.name, outcomes, "restarts after a power cut");
    }
}

/// A copy of a mounted device holds only what the kernel has sent to it, as after a power cut.
std::size_t cut_on_ext4(const Site& site, const Script& script, std::size_t stride) {
    const test::TempFolder devices;
    const std::string device = devices / "live";
    REQUIRE(test::run_program({"mkfs.ext4", "-q", "-b", "1024", "-E", "lazy_itable_init=0", device, "3M"}).status == 0);
    std::vector<Ledger> ledgers;
    {
        const Mount live("ext4", "loop,commit=600", device, site.root());
        Run run(site, script);
        REQUIRE(test::run_program({"sync", "-f", site.root()}).status == 0);
        std::size_t points = seed();
        const auto cut = [&] {
            if (++points % stride != 0) return;
            std::filesystem::copy_file(device, devices / std::to_string(ledgers.size()));
            ledgers.push_back(run.ledger());
        };
        const auto on_call = [&](Call call, int) {
            if (call == Call::sync) cut();
            return Verdict{};
        };
        run.play({.on_call = on_call, .real_syncs = true}, cut);
        REQUIRE(run.errors().empty());
    }
    for (std::size_t i = 0; i < ledgers.size(); ++i) {
        CAPTURE(i);
        const Mount recovered("ext4", "loop", devices / std::to_string(i), site.root());
        ledgers[i].check(site, After::power_cut);
    }
    return ledgers.size();
}

TEST_CASE("ext4: every acknowledged commit is on a copy of the mounted device") {
    if (!take_private_mounts()) return;
    if (!std::filesystem::exists("/dev/loop-control")) {
        MESSAGE("skipped: there are no loop devices");
        return;
    }
    for (const Subject& subject : subjects({"file", "hdf5", "ngsr", "tiledb"})) {
        if (effort() == 1 && subject.name != "file") continue;
        const Site site(subject);
        std::size_t copies = 0;
        for (const Script& script : scripts_for(site)) {
            INFO(subject.name, ", ", script.name());
            if (!script.is_large()) copies += cut_on_ext4(site, script, subject.is_slow() ? 7 : effort() == 1 ? 5 : 1);
        }
        tally(subject.name, copies, "copies of a mounted ext4 device");
    }
}

} // namespace
} // namespace cairn::faults
