// The stores and the clock that the backends' benchmarks share. Stores go in the working folder.
#pragma once

#include "../../host/cli/workload.hpp"

#include <cairn/host.hpp>

#include <algorithm>
#include <filesystem>
#include <random>
#include <string>

namespace cairn::bench {

/// A fresh path, removed with all that it holds.
class Scratch {
public:
    Scratch() : path_("cairn-bench-" + std::to_string(std::random_device{}())) {}
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() {
        guarded([&] { clear(); });
    }

    const std::string& path() const { return path_; }
    void clear() const { std::filesystem::remove_all(path_); }
    std::shared_ptr<RecordBackend> open(const std::string& plugin) const {
        return open_backend(plugin + ':' + path_).value();
    }

private:
    std::string path_;
};

/// The shortest of three runs of `job`, in seconds. `prepare` comes before each, and is not timed.
template <class Prepare, class Job> double best_time(const Prepare& prepare, const Job& job) {
    std::chrono::duration<double> best = std::chrono::hours(1);
    for (int run = 0; run < 3; ++run) {
        prepare();
        const auto start = std::chrono::steady_clock::now();
        job();
        best = std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
    }
    return best.count();
}

template <class Job> double best_time(const Job& job) {
    return best_time([] {}, job);
}

/// Runs a benchmark, and gives the program's exit code.
template <class Body> int run(const Body& body) {
    const Result<void> result = guarded(body);
    if (!result) write_log(result.error().message);
    return result ? 0 : 1;
}

} // namespace cairn::bench
