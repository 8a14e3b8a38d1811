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

/// With an effort of 10, every chance of a small script is tried. Below that, a seeded sample.
std::set<Call> sweep(const std::vector<Fault>& faults, std::size_t quick_stride, const char* what) {
    std::set<Call> struck_calls;
    std::mt19937_64 random(seed());
    for (const Subject& subject : subjects({"file", "hdf5", "ngsr"})) {
        const Site site(subject);
        std::size_t runs = 0;
        for (const Script& script : scripts_for(site)) {
            const bool is_main = subject.name == "file" || subject.name == "ngsr" || effort() >= 10;
            const std::size_t sparseness = (script.is_large() ? 10 : 1) * (is_main ? 1 : 8);
            const std::size_t stride = std::max<std::size_t>(quick_stride / effort(), 1) * sparseness;
            for (const Fault& fault : faults) {
                for (std::size_t at = random() % stride; strike(site, script, fault, at, struck_calls); at += stride)
                    ++runs;
            }
        }
        tally(subject.name, runs, what);
    }
    return struck_calls;
}

TEST_CASE("failing-calls: an error is reported, and loses nothing that was acknowledged") {
    const std::set<Call> struck = sweep({{"EIO once", any_call, {EIO}},
                                         {"lasting EIO", any_call, {EIO}, true},
                                         {"ENOSPC once", needs_space, {ENOSPC}},
                                         {"lasting ENOSPC", needs_space, {ENOSPC}, true}},
                                        10, "runs with a failing call");
    for (const Call call : {Call::open, Call::close, Call::read, Call::write, Call::sync, Call::rename}) {
        CHECK_MESSAGE(struck.contains(call), "the plugins make a call that is not interposed");
    }
}

TEST_CASE("failing-calls: a failed sync is never retried into a success") {
    sweep({{"a failed sync", [](Call call) { return call == Call::sync; }, {EIO}}}, 1, "runs with a failing sync");
}

TEST_CASE("failing-calls: interruptions and short counts go unnoticed") {
    sweep({{"EINTR once", can_wait, {EINTR}, false, true},
           {"a short count", moves_bytes, {0, true}, false, true},
           {"lasting short counts", moves_bytes, {0, true}, true, true}},
          10, "runs with an interrupted or short call");
}

TEST_CASE("allocations: running out of memory is an error, and loses nothing that was acknowledged") {
    sweep({{"one failed allocation", nullptr}, {"no more memory", nullptr, {}, true}}, 19,
          "runs with a failing allocation");
}

TEST_CASE("full-disk: a real one loses nothing that was acknowledged") {
    if (!take_private_mounts()) return;
    for (const Subject& subject : subjects({"file", "hdf5", "ngsr"})) {
        const Site site(subject);
        std::size_t runs = 0;
        for (const Script& script : scripts_for(site)) {
            if (!script.start.empty()) continue;
            const std::size_t stride = !script.is_large() ? 4 : effort() == 1 ? 1500 : 100;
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
