// The records, jobs and clock that the backends' benchmarks share. Stores go in the working folder.
#pragma once

#include <cairn/host.hpp>

#include <algorithm>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

namespace cairn::bench {

struct Workload {
    Workload(std::size_t id_count, std::size_t payload_size, std::int64_t step_count)
        : size(payload_size), steps(step_count), noise_(variety + payload_size) {
        for (std::size_t id = 0; id < id_count; ++id)
            ids.push_back("cat-" + std::to_string(id) + ".1:bmi_c_cfe:bmi_multi");
        std::mt19937 random(1); // NOLINT(cert-*): the same bytes in every run.
        std::ranges::generate(noise_, [&] { return static_cast<char>(random()); });
    }

    RecordView record(std::size_t id, std::int64_t step) const {
        return {ids[id], step, step * 3600, std::span(noise_).subspan((id * size + step * 977) % variety, size), 1};
    }

    template <class Visit> void each(const Visit& visit) const {
        for (std::int64_t step = 0; step < steps; ++step) {
            for (std::size_t id = 0; id < ids.size(); ++id) visit(record(id, step), id + 1 == ids.size());
        }
    }

    std::vector<std::string> ids;
    std::size_t size;
    std::int64_t steps;

private:
    static constexpr std::size_t variety = std::size_t{16} << 20U;
    std::vector<char> noise_;
};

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

enum class Grain { each_record, whole_step };

/// A relaxed commit for each record, or a strict one for each step. It ends with all of them durable.
inline void save(RecordBackend& backend, const Workload& workload, Grain grain) {
    const Durability durability = grain == Grain::each_record ? Durability::relaxed : Durability::strict;
    std::unique_ptr<Writer> writer;
    workload.each([&](const RecordView& record, bool ends_step) {
        if (!writer) writer = backend.writer(std::chrono::system_clock::now(), durability).value();
        writer->write(record).value();
        if (ends_step || grain == Grain::each_record) std::exchange(writer, nullptr)->commit().value();
    });
    if (const auto finalized = backend.finalize(); !finalized) fail(Failure(finalized.error().at(0)));
}

inline void require_equal(const Record& found, const RecordView& saved) {
    const std::string_view payload(found.payload.data(), found.payload.size());
    if (payload != std::string_view(saved.payload.data(), saved.payload.size())) fail(corrupted("a payload differs"));
}

/// Runs a benchmark, and gives the program's exit code.
template <class Body> int run(const Body& body) {
    const Result<void> result = guarded(body);
    if (!result) write_log(result.error().message);
    return result ? 0 : 1;
}

} // namespace cairn::bench
