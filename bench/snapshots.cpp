// bench-snapshots [overhead|find|killed|flat]...
//
// What the coordinator costs on the `file` backend, in scratch stores under the working folder.
// Exits with 1 if it misses a target.
#include "process_group.hpp"

#include <cairn/coordinator.hpp>

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

namespace cairn::bench {
namespace {

namespace fs = std::filesystem;
using demo::ProcessGroup;
using demo::Shared;
using State = std::array<char, 1024>;

double now_in_ms() {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <class Work> double ms_of(Work work) {
    const double start = now_in_ms();
    work();
    return now_in_ms() - start;
}

double median(std::span<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

std::uint64_t bytes_in(const fs::path& store) {
    std::uint64_t total = 0;
    for (const auto& entry : fs::directory_iterator(store)) total += entry.file_size();
    return total;
}

std::uint64_t bytes_read_so_far() {
    std::string label;
    std::uint64_t bytes = 0;
    std::ifstream("/proc/self/io") >> label >> bytes;
    return bytes;
}

std::shared_ptr<RecordBackend> open(const fs::path& store) {
    return open_backend("file:" + store.string()).value();
}

std::string id_of(int number) {
    return "cat-" + std::to_string(number) + ":bmi_c_cfe";
}

/// Tells its owner of each `list` and `finalize` before it happens.
class Watched final : public RecordBackend {
public:
    explicit Watched(const fs::path& store) : inner_(open(store)) {}

    std::function<void(const Filter&)> on_list = [](const Filter& /*filter*/) {};
    std::function<void()> on_finalize = [] {};

    Result<std::unique_ptr<Writer>> writer(std::chrono::system_clock::time_point epoch,
                                           Durability durability) override {
        return inner_->writer(epoch, durability);
    }
    Result<std::unique_ptr<Reader>> reader(IdPredicate scope) override {
        on_list({}); // A Reader could read anything.
        return inner_->reader(std::move(scope));
    }
    FinalizeResult finalize() override {
        on_finalize();
        return inner_->finalize();
    }
    Result<void> list(const Filter& filter, Payloads payloads, const RecordVisitor& visit) override {
        on_list(filter);
        return inner_->list(filter, payloads, visit);
    }
    Result<bool> exists() override { return inner_->exists(); }
    Result<void> refresh() override { return inner_->refresh(); }
    const BackendTraits& traits() const override { return inner_->traits(); }

private:
    std::shared_ptr<RecordBackend> inner_;
};

/// One rank's share of so many states of 1 KiB.
struct Engine {
    std::vector<State> states;
    SnapshotCoordinator coordinator;

    Engine(std::shared_ptr<RecordBackend> backend, int records, const Ranks& ranks = {}, SaveOptions save = {})
        : coordinator(std::move(backend), {std::move(save), {}, [](std::string_view /*line*/) {}}, ranks) {
        const int first = records * ranks.rank / ranks.size;
        states.resize(records * (ranks.rank + 1) / ranks.size - first);
        for (int number = first; State & state : states) {
            state.fill(static_cast<char>(number));
            coordinator.add(id_of(number++), state_of(state)).value();
        }
    }
};

void run_ranks(int size, const std::function<void(const Ranks&)>& body) {
    if (ProcessGroup(size, body).wait() != ProcessGroup::Outcome::succeeded) fail(io_error("a rank failed"));
}

bool overhead(const fs::path& store) {
    constexpr int records = 100'000;
    constexpr std::size_t rounds = 21;
    std::vector<std::string> ids;
    for (int number = 0; number < records; ++number) ids.push_back(id_of(number));
    std::array<std::array<double, rounds>, 2> times{};
    for (std::size_t trial = 0; trial < 2 * rounds; ++trial) {
        const std::size_t coordinated = (trial + trial / 2) % 2; // Neither always goes first.
        const auto backend = open(store);
        Engine engine(backend, records);
        const auto write_all = [&](Writer& writer) {
            for (int number = 0; number < records; ++number)
                writer.write({ids[number], 1, 3600, engine.states[number]}).value();
        };
        times[coordinated][trial / 2] = ms_of([&] {
            if (coordinated != 0) return engine.coordinator.save(1, 3600).value();
            backend->with_writer(std::chrono::system_clock::now(), Durability::strict, write_all).value();
            backend->finalize().value();
        });
        fs::remove_all(store);
    }
    const double ratio = median(times[1]) / median(times[0]);
    std::printf("100,000 records: bare %.1f ms, coordinator %.1f ms, ratio %.3f (target: under 1.1)\n",
                median(times[0]), median(times[1]), ratio);
    return ratio < 1.1;
}

bool find(const fs::path& store) {
    constexpr int ranks = 400;
    constexpr int records = ranks * 8;
    run_ranks(ranks, [&](const Ranks& world) {
        Engine engine(open(store), records, world);
        for (int step = 1; step <= 100; ++step) engine.coordinator.save(step, step).value();
    });
    const auto watched = std::make_shared<Watched>(store);
    Engine engine(watched, records);
    int for_manifests = 0;
    int for_others = 0;
    double search_ms = 0;
    std::uint64_t search_bytes = 0;
    const std::uint64_t bytes_before = bytes_read_so_far();
    const double start = now_in_ms();
    watched->on_list = [&](const Filter& filter) {
        if (filter.id && filter.id->starts_with(reserved_id_prefix)) ++for_manifests;
        else if (++for_others == 1)
            std::tie(search_ms, search_bytes) = std::pair(now_in_ms() - start, bytes_read_so_far() - bytes_before);
    };
    const Resumed resumed = engine.coordinator.restore().value();
    std::printf("400 ranks, 100 snapshots: found in %.1f ms, with %d lookups that read %.2f of %.0f MB; "
                "%d other lookups for %d participants (target: no more)\n",
                search_ms, for_manifests, static_cast<double>(search_bytes) / 1e6,
                static_cast<double>(bytes_in(store)) / 1e6, for_others, records);
    return resumed.step == 100 && for_others == records;
}

/// Of 400 ranks, a third finish their last save, a third die while writing, and a third between commit and seal.
void kill_in_mid_save(const fs::path& store, int records, int step) {
    constexpr int size = 400;
    const Shared<std::atomic<int>> stalled;
    const auto stall = [&] {
        ++*stalled;
        while (true) pause();
    };
    ProcessGroup group(size, [&](const Ranks& world) {
        const auto watched = std::make_shared<Watched>(store);
        Engine engine(watched, records, world);
        if (world.rank % 3 == 1) {
            const auto never = [&](std::vector<char>& /*scratch*/) { return stall(), std::span<const char>(); };
            engine.coordinator.add("last-" + std::to_string(world.rank),
                                   {never, [](std::span<const char> /*state*/) {}});
        }
        if (world.rank % 3 == 2) watched->on_finalize = stall;
        engine.coordinator.save(step, step).value();
    });
    const auto all_stopped = [&] { return *stalled == size * 2 / 3 && group.waiting() == size - *stalled; };
    if (group.wait(all_stopped) != ProcessGroup::Outcome::interrupted) fail(io_error("the ranks were not killed"));
}

bool killed(const fs::path& folder) {
    constexpr int records = 120'000;
    const std::array stores{folder / "clean", folder / "killed"};
    for (const fs::path& store : stores) {
        run_ranks(400, [&](const Ranks& world) {
            Engine engine(open(store), records, world);
            for (int step = 1; step <= 2; ++step) engine.coordinator.save(step, step).value();
        });
    }
    kill_in_mid_save(stores[1], records, 3);

    bool met = true;
    for (const int size : {1, 32, 400}) {
        std::array<std::array<double, 3>, 2> times{};
        for (std::size_t trial = 0; trial < 6; ++trial) {
            const Shared<double> taken;
            run_ranks(size, [&](const Ranks& world) {
                Engine engine(open(stores[trial % 2]), records, world);
                world.maximum(0);
                const double start = now_in_ms();
                if (engine.coordinator.restore().value().step != 2) fail(io_error("the wrong step was restored"));
                if (world.rank == 0) *taken = now_in_ms() - start;
            });
            times[trial % 2][trial / 2] = *taken;
        }
        const double ratio = median(times[1]) / median(times[0]);
        std::printf("400 ranks to %d: clean %.0f ms, after a kill %.0f ms, ratio %.2f (target: at most 2)\n", size,
                    median(times[0]), median(times[1]), ratio);
        met = met && ratio <= 2;
    }
    return met;
}

bool flat(const fs::path& store) {
    constexpr int steps = 1000;
    const Shared<double> times(steps);
    const Shared<std::uint64_t> sizes(2);
    run_ranks(4, [&](const Ranks& world) {
        Engine engine(open(store), 2000, world, {EveryN{1}, Durability::strict, RetentionPolicy{.last = 3}});
        for (int step = 1; step <= steps; ++step) {
            const double taken = ms_of([&] { engine.coordinator.step(step, step).value(); });
            if (world.rank != 0) continue;
            times[step - 1] = taken;
            if (step == 10 || step == steps) sizes[step / steps] = bytes_in(store);
        }
    });
    const double early = median(times.all().subspan(10, 200));
    const double late = median(times.all().last(200));
    const double growth = static_cast<double>(sizes[1]) / static_cast<double>(sizes[0]);
    std::printf(
        "1,000 steps, keeping 3: %.2f ms a step early, %.2f ms late, ratio %.2f; disk use ratio %.3f (target: flat)\n",
        early, late, late / early, growth);
    return late / early < 1.25 && growth < 1.01;
}

bool run(std::vector<std::string> names) {
    const std::map<std::string, bool (*)(const fs::path&)> cases{
        {"overhead", overhead}, {"find", find}, {"killed", killed}, {"flat", flat}};
    if (names.empty()) names = {"overhead", "find", "killed", "flat"};
    bool met = true;
    for (const std::string& name : names) {
        if (!cases.contains(name)) fail(io_error("there is no benchmark " + quote(name)));
        std::string scratch = fs::current_path() / "cairn-bench-XXXXXX";
        if (!mkdtemp(scratch.data())) throw std::system_error(errno, std::generic_category(), "make " + scratch);
        const Result<bool> result = guarded([&] { return cases.at(name)(fs::path(scratch) / "store"); });
        fs::remove_all(scratch);
        met = result.value() && met;
    }
    return met;
}

} // namespace
} // namespace cairn::bench

int main(int argc, char** argv) {
    const cairn::Result<bool> met = cairn::guarded([&] { return cairn::bench::run({argv + 1, argv + argc}); });
    if (!met) std::fprintf(stderr, "%s\n", cairn::printable(met.error().message).c_str());
    return met ? static_cast<int>(!*met) : 2;
}
