#include "../scratch_store.hpp"
#include "../store.hpp"
#include "../workload.hpp"

#include <cmath>
#include <csignal>
#include <numeric>
#include <random>

namespace cairn::cli {
namespace {

using bench::Grain;
using bench::Workload;

// Set by Ctrl-C or a batch system's SIGTERM, so that the scratch store is still removed.
volatile std::sig_atomic_t interrupted = 0;

void stop_if_interrupted() {
    if (interrupted != 0) fail(io_error("interrupted"));
}

Workload read_workload(const Arguments& arguments) {
    const std::int64_t size = arguments.within("--bytes", 0, std::int64_t{1} << 36).value_or(1024);
    const std::int64_t usual_ids = std::clamp<std::int64_t>((100 << 20) / (size + 1), 1, 100'000);
    return {static_cast<std::size_t>(arguments.within("--ids", 1, 100'000'000).value_or(usual_ids)),
            static_cast<std::size_t>(size), arguments.within("--steps", 1, 1'000'000).value_or(4)};
}

enum class Readers { one_for_all, one_each };

void restore(RecordBackend& backend, const Workload& workload, const std::vector<std::size_t>& order, Readers readers) {
    std::unique_ptr<Reader> reader;
    for (const std::size_t id : order) {
        stop_if_interrupted();
        if (readers == Readers::one_each) reader = backend.reader(exact_id(workload.ids[id])).value();
        else if (!reader) reader = backend.reader().value();
        bench::require_equal(reader->find_latest(workload.ids[id]).value(), workload.record(id, workload.steps - 1));
    }
}

/// Times `job` from opening to closing, and prints a row.
template <class Job>
void time_job(const char* name, std::uint64_t records, std::uint64_t size, bool json, const Job& job) {
    const auto start = std::chrono::steady_clock::now();
    job();
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    const auto each_second = [&](std::uint64_t count) {
        return static_cast<std::uint64_t>(static_cast<double>(count) / seconds);
    };
    if (json) {
        print_line(R"({"job":)" + json_string(name) + R"(,"seconds":)" + std::to_string(seconds) +
                   json_field("records", records) + json_field("bytes", records * size) + "}");
    } else {
        print_line(pad_right(name, 20) + pad_left(std::to_string(std::llround(seconds * 1000)) + " ms", 10) +
                   pad_left(std::to_string(each_second(records)) + " records/s", 22) +
                   pad_left(format_size(each_second(records * size)) + "/s", 16));
    }
    flush_output();
}

Exit run_bench(const Arguments& arguments) {
    const Workload workload = read_workload(arguments);
    const bool json = arguments.has("--json");
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) std::signal(signal, [](int) { interrupted = 1; });
    const auto timed = [&](const char* name, std::uint64_t records, const auto& job) {
        time_job(name, records, workload.size, json, job);
    };
    const std::uint64_t saved = workload.ids.size() * workload.steps;
    {
        const ScratchStore store(arguments.text("STORE"));
        if (!json) {
            print_line(count_of(workload.ids.size(), "id") + " of " + format_size(workload.size) + ", " +
                       count_of(workload.steps, "step") + ", in " + store.open()->traits().location);
        }
        timed("save-each", saved,
              [&] { bench::save(*store.open(), workload, Grain::each_record, stop_if_interrupted); });
    }

    const ScratchStore store(arguments.text("STORE"));
    // A backend that is not persistent is kept open, since its records would go with it.
    std::shared_ptr<RecordBackend> kept = store.open();
    if (kept->traits().capabilities.has(Capability::persistent)) kept.reset();
    const auto open = [&] { return kept ? kept : store.open(); };
    timed("save-strict", saved, [&] { bench::save(*open(), workload, Grain::whole_step, stop_if_interrupted); });

    std::vector<std::size_t> order(workload.ids.size());
    std::iota(order.begin(), order.end(), 0);
    const auto time_restore = [&](const char* name, Readers readers) {
        timed(name, order.size(), [&] { restore(*open(), workload, order, readers); });
    };
    time_restore("restore-all", Readers::one_for_all);
    time_restore("restore-each", Readers::one_each);
    if (store.evict()) time_restore("restore-all:cold", Readers::one_for_all);
    std::ranges::shuffle(order, std::minstd_rand());
    order.resize(std::max<std::size_t>(1, order.size() / 64));
    time_restore(store.evict() ? "restore-part:cold" : "restore-part", Readers::one_for_all);
    return Exit::fine;
}

} // namespace

Command bench_command() {
    return {
        "bench",
        "Time saves and restores on your own storage",
        R"(It works in a scratch store, with the options of STORE and on the same storage, and removes it. STORE itself
is never opened. By default it needs about 500 MiB.

  save-each      a relaxed commit for each record, then finalize
  save-strict    a strict commit for each step
  restore-all    every id's latest record, through one Reader
  restore-each   the same, with a Reader for each id
  restore-part   a random 1/64 of the ids, as one rank wants after repartitioning
  :cold          the files are first dropped from this machine's cache

Examples:
  cairn bench file:/scratch/checkpoints
  cairn bench run.json --ids 200 --bytes 1048576)",
        {store_parameter,
         {"--ids", "How many ids; by default 100 MiB of them, up to 100000", "N"},
         {"--bytes", "The size of each payload; 1024 by default", "N"},
         {"--steps", "How many steps to save; 4 by default", "N"},
         {"--json", "Print a JSON line for each job"}},
        run_bench};
}

} // namespace cairn::cli
