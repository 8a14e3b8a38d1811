// The first call of a run fails, then the second, and so on. After each run the store has to keep its promises, both
// as it is and after a power cut.
#include "tools/disk.hpp"
#include "tools/mount.hpp"
#include "tools/run.hpp"

#include <doctest/doctest.h>

#include <cerrno>
#include <set>

namespace cairn::faults {
namespace {

struct Fault {
    const char* name;
    bool (*suits)(Call); ///< Null for a failed allocation.
    Verdict verdict = {};
    bool lasts = false;
    bool is_harmless = false; ///< The caller must never learn of it.
};

bool any_call(Call /*call*/) {
    return true;
}
bool needs_space(Call call) {
    return changes_the_disk(call) && call != Call::remove;
}
bool can_wait(Call call) {
    return call != Call::list && call != Call::measure;
}
bool moves_bytes(Call call) {
    return call == Call::read || call == Call::write;
}

/// Plays a script in which the fault strikes at chance number `target`. False if there were not so many.
bool strike(const Site& site, const Script& script, const Fault& fault, std::size_t target,
            std::set<Call>& struck_calls) {
    INFO(site.subject().name, ", ", script.name(), ", ", std::string(fault.name), " at chance ", target);
    Run run(site, script);
    Disk disk(site.root(), order_needed_by(site));
    std::size_t chances = 0;
    const auto strikes = [&] { return fault.lasts ? chances++ >= target : chances++ == target; };
    bool sync_has_failed = false;
    const auto on_call = [&](Call call, int descriptor) {
        const bool struck = fault.suits && fault.suits(call) && strikes();
        if (struck) struck_calls.insert(call);
        if (call == Call::sync || (sync_has_failed && changes_the_disk(call))) disk.look();
        if (call == Call::sync) disk.sync(descriptor, !struck || fault.is_harmless);
        sync_has_failed = sync_has_failed || (struck && call == Call::sync && !fault.is_harmless);
        return struck ? fault.verdict : Verdict{};
    };

    // Later syncs could make good a false acknowledgement, so the disk is kept as it was at each new one.
    std::vector<std::pair<Image, Ledger>> cuts;
    std::mt19937_64 unused;
    const auto cut = [&] {
        cuts.emplace_back(disk.after_power_cut({Disk::Share::none, Disk::Share::none}, unused), run.ledger());
    };
    std::size_t promises = 0;
    const auto between = [&] {
        const std::size_t now = run.ledger().count(Fate::durable) + 100 * run.ledger().count(Fate::absent);
        if (std::exchange(promises, now) != now && sync_has_failed) cut();
    };
    run.play({on_call, [&] { return !fault.suits && strikes(); }}, between);
    cut();

    std::string errors;
    for (const std::string& error : run.errors()) errors += "\n  " + error;
    INFO("the run's errors:", errors);
    if (fault.is_harmless || chances <= target) REQUIRE(run.errors().empty());
    run.ledger().check(site, After::running);
    check_power_cuts(site, cuts);
    return chances > target;
}

/// The chances that a script gives a fault.
std::size_t count_chances(const Site& site, const Script& script, const Fault& fault) {
    std::size_t chances = 0;
    Run(site, script).play({[&](Call call, int /*descriptor*/) {
        chances += fault.suits(call) ? 1 : 0;
        return Verdict{};
    }});
    return chances;
}

/// With an effort of 10, every chance of a small script is tried. Below that, and on a slow subject, a seeded sample.
void sweep(const std::vector<std::string>& plugins, const std::vector<Fault>& faults, std::size_t quick_stride,
           const char* what) {
    std::mt19937_64 random(seed());
    for (const Subject& subject : subjects(plugins)) {
        const Site site(subject);
        std::set<Call> struck;
        std::size_t runs = 0;
        for (const Script& script : scripts_for(site)) {
            const bool is_main = subject.name == "file" || subject.name == "ngsr" || effort() >= 10;
            const std::size_t sparseness = (script.is_large() ? 10 : 1) * (is_main ? 1 : 8);
            const std::size_t stride = std::max<std::size_t>(quick_stride / effort(), 1) * sparseness;
            for (const Fault& fault : faults) {
                if (!subject.is_slow()) {
                    for (std::size_t at = random() % stride; strike(site, script, fault, at, struck); at += stride)
                        ++runs;
                } else if (script.plot == Script::Plot::first_run && !script.is_large()) {
                    const std::size_t chances = count_chances(site, script, fault);
                    for (std::size_t round = 0; round < effort(); ++round)
                        runs += strike(site, script, fault, random() % chances, struck) ? 1 : 0;
                }
            }
        }
        tally(subject.name, runs, what);
        if (subject.name != "file" || faults.front().suits != any_call) continue;
        for (const Call call : {Call::open, Call::close, Call::read, Call::write, Call::sync, Call::rename}) {
            CHECK_MESSAGE(struck.contains(call), "the plugins make a call that is not interposed");
        }
    }
}

const std::vector<std::string> on_disk{"file", "hdf5", "ngsr", "tiledb", "tiered"};
/// TileDB reports an interrupted call as an error, and can end the process or hang when an allocation fails.
const std::vector<std::string> without_tiledb{"file", "hdf5", "ngsr", "tiered"};

TEST_CASE("failing-calls: an error is reported, and loses nothing that was acknowledged") {
    sweep(on_disk,
          {{"EIO once", any_call, {EIO}},
           {"lasting EIO", any_call, {EIO}, true},
           {"ENOSPC once", needs_space, {ENOSPC}},
           {"lasting ENOSPC", needs_space, {ENOSPC}, true}},
          10, "runs with a failing call");
}

TEST_CASE("failing-calls: a failed sync is never retried into a success") {
    sweep(on_disk, {{"a failed sync", [](Call call) { return call == Call::sync; }, {EIO}}}, 1,
          "runs with a failing sync");
}

TEST_CASE("failing-calls: interruptions and short counts go unnoticed") {
    sweep(without_tiledb,
          {{"EINTR once", can_wait, {EINTR}, false, true},
           {"a short count", moves_bytes, {0, true}, false, true},
           {"lasting short counts", moves_bytes, {0, true}, true, true}},
          10, "runs with an interrupted or short call");
}

TEST_CASE("failing-calls: a folder that cannot be listed is never taken for an empty one") {
    for (const Subject& subject : subjects({"file", "hdf5", "tiledb", "tiered"})) {
        const Site site(subject);
        for (const std::int64_t step : {1, 2})
            save(*site.open().value(), {made_record("a", step, 9)}, Durability::strict).value();
        std::size_t runs = 0;
        for (std::size_t target = 0;; target += subject.is_slow() && effort() == 1 ? 3 : 1, ++runs) {
            INFO(subject.name, " at chance ", target);
            const Backend backend = site.open().value();
            std::size_t chances = 0;
            const Saboteur saboteur{[&](Call call, int /*descriptor*/) {
                const bool lists = call == Call::open_folder || call == Call::list;
                return Verdict{lists && chances++ == target ? EIO : 0};
            }};
            const Exposure exposure(saboteur);
            const Result<Record> found = guarded([&] { return backend->reader().value()->find_latest("a"); });
            if (found) demand(found->time_step == 2, "find_latest gave an older record");
            else demand_kind(found.error(), Kind::IOError);
            if (chances <= target) break;
        }
        tally(subject.name, runs, "lookups with a failing listing");
    }
}

TEST_CASE("allocations: running out of memory is an error, and loses nothing that was acknowledged") {
    sweep(without_tiledb, {{"one failed allocation", nullptr}, {"no more memory", nullptr, {}, true}}, 19,
          "runs with a failing allocation");
}

TEST_CASE("full-disk: a real one loses nothing that was acknowledged") {
    if (!take_private_mounts()) return;
    for (const Subject& subject : subjects(on_disk)) {
        const Site site(subject);
        std::size_t runs = 0;
        for (const Script& script : scripts_for(site)) {
            if (!script.start.empty()) continue;
            const bool is_quick = effort() == 1;
            if (subject.is_slow() && is_quick && (script.is_large() || script.plot == Script::Plot::chatter)) continue;
            const std::size_t small_stride = !subject.is_slow() ? 4 : is_quick ? 132 : 12;
            const std::size_t stride = !script.is_large() ? small_stride : is_quick ? 1500 : 100;
            for (std::size_t kibibytes = 4;; kibibytes += stride, ++runs) {
                INFO(subject.name, ", ", script.name(), ", on ", kibibytes, " KiB");
                Image left;
                std::optional<Run> run;
                {
                    const Mount disk("tmpfs", "size=" + std::to_string(kibibytes) + "k", "none", site.root());
                    run.emplace(site, script).play({.real_syncs = true});
                    left = take_image(site.root());
                }
                lay_image(site.root(), left);
                run->ledger().check(site, After::running);
                if (run->errors().empty()) break;
                REQUIRE(run->errors().front().find("No space left") != std::string::npos);
            }
        }
        tally(subject.name, runs, "runs that filled a disk");
    }
}

} // namespace
} // namespace cairn::faults
