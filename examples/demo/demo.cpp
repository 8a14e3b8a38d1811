// cairn-demo [STORE]: kills a forecast in the middle of a save, restarts it on fewer processes, and checks the result.
#include "basin.hpp"
#include "process_group.hpp"

#include <cairn/coordinator.hpp>

#include <unistd.h>

#include <atomic>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

namespace cairn::demo {
namespace {

constexpr int catchments = 20'000;
constexpr int hours = 96;
constexpr int hours_between_saves = 12;
constexpr int fatal_hour = 60;
constexpr int ranks_before = 4;
constexpr int ranks_after = 3;
constexpr std::int64_t start_time = 1'448'928'000; // 2015-12-01

/// The discharge of every catchment in every hour.
class Discharge {
public:
    std::span<double> in_hour(std::int64_t hour) const {
        return values_.all().subspan(static_cast<std::size_t>(hour - 1) * catchments, catchments);
    }

    void forget_after(std::int64_t hour) const {
        while (++hour <= hours) std::ranges::fill(in_hour(hour), -1);
    }

private:
    Shared<double> values_{std::size_t{hours} * catchments};
};

/// Takes the store and `save` options from the config. The schedule and the restore are the demo's own.
std::unique_ptr<SnapshotCoordinator> open_for(const std::string& store, const Ranks& ranks) {
    const Config read = load_config(store, {.rank = ranks.rank}).value();
    Config config{read.backend, read.save};
    config.save.schedule = Calendar::every(std::chrono::hours(hours_between_saves));
    return open_coordinator(config, ranks).value();
}

/// An error that all ranks share is told once.
template <class T> T once(const Ranks& ranks, tl::expected<T, BackendError> result) {
    if (!result && ranks.rank != 0) pause();
    return std::move(result).value();
}

void forecast(SnapshotCoordinator& coordinator, std::deque<Catchment>& basin, const Ranks& ranks, std::int64_t from,
              const Discharge& discharge, std::int64_t& hour) {
    for (hour = from + 1; hour <= hours; ++hour) {
        for (Catchment& catchment : basin) discharge.in_hour(hour)[catchment.number()] = catchment.advance(hour);
        const std::int64_t time = start_time + hour * 3600;
        if (once(ranks, coordinator.step(hour, time)).saved && ranks.rank == 0) {
            std::printf("   hour %2d  %s  saved\n", static_cast<int>(hour), format_timestamp(time).c_str());
        }
    }
    coordinator.finish().value();
}

void require(ProcessGroup::Outcome outcome, ProcessGroup::Outcome expected) {
    if (outcome != expected) fail(io_error("stopped"));
}

void run_unbroken(const Discharge& discharge) {
    for (Catchment& catchment : share_of_basin(catchments, 0, 1)) {
        for (int hour = 1; hour <= hours; ++hour) discharge.in_hour(hour)[catchment.number()] = catchment.advance(hour);
    }
}

void run_until_killed(const std::string& store, const Discharge& discharge) {
    const Shared<std::atomic<bool>> halfway;
    ProcessGroup group(ranks_before, [&](const Ranks& ranks) {
        std::deque<Catchment> basin = share_of_basin(catchments, ranks.rank, ranks.size);
        const auto coordinator = open_for(store, ranks);
        std::int64_t hour = 0;
        for (Catchment& catchment : basin) {
            Participant participant = catchment.participant();
            // The last rank stalls halfway through its save, so that the kill lands there on every machine.
            if (ranks.rank == ranks.size - 1 && &catchment == &basin[basin.size() / 2]) {
                participant.save = [&, save = participant.save](std::vector<char>& scratch) {
                    *halfway = hour == fatal_hour;
                    while (*halfway) pause();
                    return save(scratch);
                };
            }
            coordinator->add(catchment.id(), std::move(participant)).value();
        }
        forecast(*coordinator, basin, ranks, 0, discharge, hour);
    });
    // The others get a moment to finish, unless the store makes them queue behind the stalled rank.
    std::optional<std::chrono::steady_clock::time_point> deadline;
    const auto time_to_kill = [&] {
        if (!*halfway) return false;
        if (!deadline) deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
        return group.waiting() == ranks_before - 1 || std::chrono::steady_clock::now() > *deadline;
    };
    require(group.wait(time_to_kill), ProcessGroup::Outcome::interrupted);
    std::printf("   hour %2d  SIGKILL to all %d, with rank %d halfway through its save\n", fatal_hour, ranks_before,
                ranks_before - 1);
}

void restart(const std::string& store, const Discharge& discharge) {
    ProcessGroup group(ranks_after, [&](const Ranks& ranks) {
        set_log([](std::string_view line) { std::printf("   %s\n", printable(line).c_str()); });
        std::deque<Catchment> basin = share_of_basin(catchments, ranks.rank, ranks.size);
        const auto coordinator = open_for(store, ranks);
        for (Catchment& catchment : basin) coordinator->add(catchment.id(), catchment.participant()).value();
        const Resumed resumed = once(ranks, coordinator->restore());
        if (ranks.rank == 0) {
            std::printf("   hour %2d  %s  restored from %d processes\n", static_cast<int>(resumed.step),
                        format_timestamp(resumed.time).c_str(), resumed.ranks);
            discharge.forget_after(resumed.step);
        }
        ranks.maximum(0);
        std::int64_t hour = 0;
        forecast(*coordinator, basin, ranks, resumed.step, discharge, hour);
    });
    require(group.wait(), ProcessGroup::Outcome::succeeded);
}

/// Opens the store in a process of its own: a plugin may start threads, and those do not survive a fork.
void inspect(const std::string& store, const std::function<void(RecordBackend&)>& look) {
    ProcessGroup one(1, [&](const Ranks& /*ranks*/) { look(*open_backend(store, Access::read_only).value()); });
    require(one.wait(), ProcessGroup::Outcome::succeeded);
}

/// The demo's snapshots would become the latest, and retention might remove the real ones.
void refuse_other_snapshots(RecordBackend& backend) {
    if (!backend.traits().capabilities.has(Capability::persistent)) {
        fail(io_error(backend.traits().location + " keeps nothing once its process dies; try file:FOLDER"));
    }
    if (!backend.exists().value()) return;
    const auto refuse = [&](const std::string& what) {
        fail(io_error(backend.traits().location + " holds another simulation's " + what +
                      "; give the demo its own store"));
    };
    const Survey survey = survey_snapshots(backend).value();
    if (survey.snapshots.empty()) {
        bool empty = true;
        backend.list({}, Payloads::skip, [&](const StoredRecord& /*record*/) { return empty = false; }).value();
        if (!empty) refuse("records");
    }
    if (!survey.latest()) return;
    bool ours = false;
    const auto listed = backend.list(survey.latest()->filter(Catchment::id_of(0)), Payloads::skip,
                                     [&](const StoredRecord& /*record*/) { return ours = true; });
    if (ours) return;
    listed.value();
    refuse("snapshots");
}

void show_timeline(RecordBackend& backend) {
    const Survey survey = survey_snapshots(backend).value();
    for (const Snapshot& snapshot : survey.snapshots) {
        if (snapshot.epoch != survey.snapshots.back().epoch) continue;
        std::string state = snapshot.complete() ? "complete" : "incomplete, without rank";
        for (const int rank : snapshot.missing_ranks) state += ' ' + std::to_string(rank);
        std::printf("   hour %2d  %s  %5d catchments  %s\n", static_cast<int>(snapshot.step),
                    format_timestamp(snapshot.time).c_str(), static_cast<int>(snapshot.records), state.c_str());
    }
}

bool compare(const Discharge& unbroken, const Discharge& restarted) {
    for (int hour = 1; hour <= hours; ++hour) {
        for (int number = 0; number < catchments; ++number) {
            const double expected = unbroken.in_hour(hour)[number];
            const double found = restarted.in_hour(hour)[number];
            if (std::bit_cast<std::uint64_t>(expected) == std::bit_cast<std::uint64_t>(found)) continue;
            std::printf("   DIFFERENT: in hour %d, catchment %d has %.17g and not %.17g\n", hour, number, found,
                        expected);
            return false;
        }
    }
    std::printf("   all %d values are identical, bit for bit\n", hours * catchments);
    return true;
}

bool tell_story(const std::string& store) {
    inspect(store, refuse_other_snapshots);
    const Discharge unbroken;
    const Discharge restarted;
    std::printf("1. Forecast %d hours for %d catchments on %d processes, saving to %s\n", hours, catchments,
                ranks_before, printable(store).c_str());
    run_until_killed(store, restarted);
    std::printf("\n2. What the store holds now\n");
    inspect(store, show_timeline);
    std::printf("\n3. Restart on %d processes\n", ranks_after);
    restart(store, restarted);
    std::printf("\n4. Compare the discharge with that of an unbroken run\n");
    run_unbroken(unbroken);
    return compare(unbroken, restarted);
}

bool tell_story_in_scratch() {
    std::string folder = std::filesystem::temp_directory_path() / "cairn-demo-XXXXXX";
    if (!mkdtemp(folder.data())) throw std::system_error(errno, std::generic_category(), "make " + folder);
    const Result<bool> same = guarded([&] { return tell_story("file:" + folder + "/store"); });
    std::filesystem::remove_all(folder);
    return same.value();
}

} // namespace
} // namespace cairn::demo

int main(int argc, char** argv) {
    using namespace cairn;
    const std::string store = argc > 1 ? argv[1] : "";
    if (argc > 2 || store.starts_with('-')) {
        const bool asked = store == "--help" || store == "-h";
        std::fputs("Usage: cairn-demo [STORE]\n\n"
                   "Kills a forecast in the middle of a save, restarts it on fewer processes, and compares the result\n"
                   "with an unbroken run. STORE is a config file or PLUGIN:PATH; the default is a temporary folder.\n"
                   "Exits with 0 if the results are identical, 1 if they differ or a run fails, 2 on a bad STORE.\n",
                   asked ? stdout : stderr);
        return asked ? 0 : 2;
    }
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    const auto complain = [](const BackendError& error, int status) {
        std::fprintf(stderr, "cairn-demo: %s\n", printable(error.message).c_str());
        return status;
    };
    if (argc > 1) {
        if (const auto config = load_config(store); !config) return complain(config.error(), 2);
    }
    const Result<bool> same =
        guarded([&] { return argc > 1 ? demo::tell_story(store) : demo::tell_story_in_scratch(); });
    if (!same) return complain(same.error(), 1);
    return *same ? 0 : 1;
}
