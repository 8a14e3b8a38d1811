// How `file` scales: bench-scale [CASE...]. docs/speed.md describes the cases. Stores go in the working folder.
#include "backends/workload.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <malloc.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <future>
#include <map>
#include <numeric>
#include <thread>

namespace {

using namespace cairn;
using namespace cairn::bench;

constexpr std::size_t national_ids = 2'500'000;
constexpr std::size_t regional_ids = 100'000;
constexpr std::size_t state_size = 1000;

bool all_met = true;

void judge(std::string_view what, double value, double limit, bool at_most = true) {
    const bool met = at_most ? value <= limit : value >= limit;
    all_met = all_met && met;
    fmt::print("  {}: {:.3g} (target: at {} {:.3g}){}\n", what, value, at_most ? "most" : "least", limit,
               met ? "" : "  SHORT");
}

template <class Job> double seconds_of(const Job& job) {
    const auto start = std::chrono::steady_clock::now();
    job();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// A field of a file such as /proc/self/status.
double process_figure(const char* file, std::string_view name) {
    std::ifstream lines(file);
    for (std::string word; lines >> word;) {
        if (double value = 0; word == name && lines >> value) return value;
    }
    fail(io_error(fmt::format("{} has no {}", file, name)));
}

/// How many bytes `job` adds to the process at its peak.
template <class Job> double memory_of(const Job& job) {
    ::malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << "5"; // Resets the peak.
    const double before = process_figure("/proc/self/status", "VmRSS:");
    job();
    return (process_figure("/proc/self/status", "VmHWM:") - before) * 1024;
}

/// Runs `job` in a process that then ends without any clean-up, as a kill would end it.
template <class Job> void in_child(const Job& job) {
    std::fflush(stdout);
    const pid_t child = ::fork();
    if (child == 0) ::_exit(run(job));
    int status = 1;
    if (child < 0 || ::waitpid(child, &status, 0) != child || status != 0) fail(io_error("a child process failed"));
}

std::vector<std::size_t> in_order(std::size_t count) {
    std::vector<std::size_t> ids(count);
    std::iota(ids.begin(), ids.end(), 0);
    return ids;
}

void restore(RecordBackend& backend, const Workload& workload, std::span<const std::size_t> ids) {
    const auto reader = backend.reader().value();
    for (const std::size_t id : ids) {
        require_equal(reader->find_latest(workload.ids[id]).value(), workload.record(id, workload.steps - 1));
    }
}

double restore_time(const Scratch& store, const Workload& workload, std::span<const std::size_t> ids) {
    return best_time([&] { restore(*store.open("file"), workload, ids); });
}

/// One rank's share of each step, sealed as a snapshot is.
void save_share(const Scratch& store, const Workload& workload, std::size_t rank, std::size_t ranks) {
    const auto backend = store.open("file");
    const std::size_t ids = workload.ids.size();
    for (std::int64_t step = 0; step < workload.steps; ++step) {
        const auto writer = backend->writer({}, Durability::relaxed).value();
        for (std::size_t id = ids * rank / ranks; id < ids * (rank + 1) / ranks; ++id) {
            writer->write(workload.record(id, step)).value();
        }
        writer->commit().value();
        backend->finalize().value();
    }
}

/// Seconds a record for writing the payloads alone, which shows how the machine itself scales.
double bare_append(std::size_t records) {
    const Scratch file;
    const std::vector<char> buffer(1024 * state_size, 1);
    const int descriptor = ::open(file.path().c_str(), O_WRONLY | O_CREAT, 0600);
    const double seconds = seconds_of([&] {
        for (std::size_t done = 0; done < records; done += 1024) {
            if (::write(descriptor, buffer.data(), buffer.size()) != std::ssize(buffer))
                fail(io_error("cannot append"));
            ::sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
        }
        ::fdatasync(descriptor);
    });
    ::close(descriptor);
    return seconds / static_cast<double>(records);
}

void national() {
    const double regional_floor = bare_append(4 * regional_ids);
    fmt::print("A bare append takes {:.0f} ns a record for 100,000 ids, and {:.0f} ns for 2.5 million\n",
               regional_floor * 1e9, bare_append(4 * national_ids) * 1e9);
    struct Cost {
        double save, restore;
    };
    for (const Grain grain : {Grain::each_record, Grain::whole_step}) {
        fmt::print("2.5 million ids of 1 KB, 4 steps, {}\n",
                   grain == Grain::each_record ? "a commit a record" : "a commit a step");
        Cost regional{};
        for (const std::size_t count : {regional_ids, national_ids}) {
            const Workload workload(count, state_size, 4);
            const std::vector<std::size_t> ids = in_order(count);
            const Scratch store;
            const auto save_all = [&] { save(*store.open("file"), workload, grain); };
            double save_seconds = 0;
            const double writer_bytes = memory_of([&] { save_seconds = seconds_of(save_all); });
            const auto id_count = static_cast<double>(count);
            const double all = restore_time(store, workload, ids);
            const Cost cost{save_seconds / id_count / 4, all / id_count};
            fmt::print("  {} ids: save {:.0f} ns a record, with {:.1f} MB; restore {:.0f} ns a record\n", count,
                       cost.save * 1e9, writer_bytes / 1e6, cost.restore * 1e9);
            if (count == regional_ids) {
                regional = cost;
                continue;
            }
            judge("save time a record, over that at 100,000", cost.save / regional.save, 1.5);
            judge("restore time a record, over that at 100,000", cost.restore / regional.restore, 1.5);
            judge("reader's bytes an id", memory_of([&] { restore(*store.open("file"), workload, ids); }) / id_count,
                  40);
            judge("opening and reading one id, over all", restore_time(store, workload, {&ids[count / 3], 1}) / all,
                  0.02);
        }
    }
}

/// Counts the opens of files in a folder.
template <class Job> std::size_t opens_during(const std::string& folder, const Job& job) {
    const int watcher = ::inotify_init1(IN_NONBLOCK);
    // Closes are watched too, so that two opens of one file in a row are not merged.
    if (::inotify_add_watch(watcher, folder.c_str(), IN_OPEN | IN_CLOSE) < 0) fail(io_error("cannot watch " + folder));
    std::size_t opens = 0;
    std::atomic<bool> done = false;
    std::thread counter([&] {
        alignas(inotify_event) std::array<char, 65536> events{};
        for (bool last = false; !last;) {
            last = done;
            for (ssize_t size = 0; (size = ::read(watcher, events.data(), events.size())) > 0;) {
                for (ssize_t at = 0; at < size;) {
                    const auto* event = reinterpret_cast<const inotify_event*>(&events.at(at));
                    opens += (event->mask & IN_OPEN) != 0 ? 1 : 0;
                    at += static_cast<ssize_t>(sizeof *event + event->len);
                }
            }
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    });
    const Result<void> result = guarded(job);
    done = true;
    counter.join();
    ::close(watcher);
    result.value();
    return opens;
}

void ranks() {
    const Workload workload(831'000, state_size, 10);
    fmt::print("831,000 ids of 1 KB, 10 steps; a scattered 1/256 of them, under ulimit -n 256\n");
    std::vector<std::size_t> ids = in_order(workload.ids.size());
    std::ranges::shuffle(ids, std::mt19937(3));
    ids.resize(ids.size() / 256);
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 256;
    ::setrlimit(RLIMIT_NOFILE, &limit);

    std::map<std::size_t, double> seconds;
    for (const std::size_t writers : {1, 400}) {
        const Scratch store;
        for (std::size_t rank = 0; rank < writers; ++rank) save_share(store, workload, rank, writers);
        seconds[writers] = restore_time(store, workload, ids);
        const auto restore_part = [&] { restore(*store.open("file"), workload, ids); };
        const double reads_before = process_figure("/proc/self/io", "syscr:");
        restore_part();
        const double reads = process_figure("/proc/self/io", "syscr:") - reads_before;
        fmt::print("  written by {}: {:.1f} ms, {} opens, {} reads\n", writers, seconds[writers] * 1e3,
                   opens_during(store.path(), restore_part), reads);
    }
    judge("400 writers over one", seconds[400] / seconds[1], 3);
}

void history() {
    fmt::print("20,000 ids of 200 bytes, with 1,000 steps of history and with 4\n");
    for (const bool sealed_each_step : {false, true}) {
        std::map<std::int64_t, double> seconds;
        for (const std::int64_t steps : {4, 1000}) {
            const Workload workload(20'000, 200, steps);
            const Scratch store;
            if (sealed_each_step) save_share(store, workload, 0, 1);
            else save(*store.open("file"), workload, Grain::whole_step);
            seconds[steps] = restore_time(store, workload, in_order(workload.ids.size()));
        }
        fmt::print("  {}: {:.2f} ms and {:.2f} ms\n", sealed_each_step ? "a segment a step" : "full segments",
                   seconds[1000] * 1e3, seconds[4] * 1e3);
        judge("1,000 steps over 4", seconds[1000] / seconds[4], 1.5);
    }
}

void huge() {
    constexpr std::size_t size = std::size_t{5} << 30U;
    fmt::print("One payload of 5 GiB\n");
    const Scratch store;
    const auto byte_at = [](std::size_t at) { return static_cast<char>(at / 4093); };
    Record record{"grid", 0, 0, std::vector<char>(size)};
    for (std::size_t at = 0; at < size; at += 4093) record.payload[at] = byte_at(at);
    const double saving = memory_of([&] {
        store.open("file")
            ->with_writer({}, Durability::strict, [&](Writer& writer) { return writer.write(record); })
            .value();
    });
    record = {};
    const double restoring =
        memory_of([&] { record = store.open("file")->reader().value()->find_latest("grid").value(); });
    for (std::size_t at = 0; at < size; at += 4093) {
        if (record.payload.at(at) != byte_at(at)) fail(corrupted("the payload differs"));
    }
    judge("further copies in memory while saving", saving / size, 0.01);
    judge("copies in memory while restoring", restoring / size, 1.01);
}

void threads() {
    fmt::print("1 million ids of 1 KB, restored by one thread and by two, with no helper thread\n");
    const Workload workload(1'000'000, state_size, 1);
    const Scratch folder;
    const std::string config = folder.path() + "/config.json";
    std::filesystem::create_directory(folder.path());
    std::ofstream(config) << R"({"backend": {"plugin": "file", "options": {"path": "store", "helper_thread": false}}})";
    save(*open_backend(config).value(), workload, Grain::whole_step);
    const std::vector<std::size_t> ids = in_order(workload.ids.size());
    const double one = best_time([&] { restore(*open_backend(config).value(), workload, ids); });
    const double two = best_time([&] {
        const auto backend = open_backend(config).value();
        auto other =
            std::async(std::launch::async, [&] { restore(*backend, workload, std::span(ids).first(ids.size() / 2)); });
        restore(*backend, workload, std::span(ids).subspan(ids.size() / 2));
        other.get();
    });
    fmt::print("  {:.0f} ms and {:.0f} ms\n", one * 1e3, two * 1e3);
    judge("speed-up", one / two, 1.6, false);
}

void killed() {
    fmt::print("4 ranks killed with 200 MB unsealed each, after a commit a record\n");
    const Workload workload(800'000, state_size, 1);
    const Scratch store;
    for (std::size_t rank = 0; rank < 4; ++rank) {
        in_child([&] {
            const auto backend = store.open("file");
            for (std::size_t id = rank; id < workload.ids.size(); id += 4) {
                backend
                    ->with_writer({}, Durability::relaxed,
                                  [&](Writer& writer) { return writer.write(workload.record(id, 0)); })
                    .value();
            }
            ::_exit(0);
        });
    }
    ::sync();
    const auto each_file = [&](const auto& visit) {
        for (const auto& entry : std::filesystem::directory_iterator(store.path())) {
            const int file = ::open(entry.path().c_str(), O_RDONLY);
            visit(file);
            ::close(file);
        }
    };
    std::vector<char> buffer(128 << 10);
    const auto read_once = [&] {
        each_file([&](int file) {
            while (::read(file, buffer.data(), buffer.size()) > 0) continue;
        });
    };
    const auto open_store = [&] { restore(*store.open("file"), workload, in_order(1)); };
    const auto evict = [&] { each_file([](int file) { ::posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED); }); };
    for (const bool cold : {false, true}) {
        const auto prepare = [&] {
            if (cold) evict();
        };
        const double reading = best_time(prepare, read_once);
        const double opening = best_time(prepare, open_store);
        fmt::print("  {}: opening {:.0f} ms, a plain read {:.0f} ms\n", cold ? "from disk" : "cached", opening * 1e3,
                   reading * 1e3);
        judge("opening over reading", opening / reading, 1);
    }
    double stored = 0;
    each_file([&](int file) { stored += static_cast<double>(::lseek(file, 0, SEEK_END)); });
    const double before = process_figure("/proc/self/io", "rchar:");
    open_store();
    judge("bytes read on opening, over bytes stored", (process_figure("/proc/self/io", "rchar:") - before) / stored,
          1.001);
}

} // namespace

int main(int argc, char** argv) {
    const std::map<std::string, void (*)()> cases{{"national", national}, {"ranks", ranks},     {"history", history},
                                                  {"huge", huge},         {"threads", threads}, {"killed", killed}};
    std::vector<std::string> chosen(argv + 1, argv + argc);
    if (chosen.empty()) {
        for (const auto& [name, measure] : cases) chosen.push_back(name);
    }
    const int status = run([&] {
        for (const std::string& name : chosen) {
            if (!cases.contains(name))
                fail(io_error("the cases are national, ranks, history, huge, threads and killed"));
            cases.at(name)();
        }
    });
    return status != 0 || !all_met ? 1 : 0;
}
