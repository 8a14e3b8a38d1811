// The records that `cairn bench` and the backends' benchmarks save.
#pragma once

#include <cairn/record_backend.hpp>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

namespace cairn::bench {

/// Payloads are random, so compression gains nothing here.
struct Workload {
    Workload(std::size_t id_count, std::size_t payload_size, std::int64_t step_count)
        : size(payload_size), steps(step_count), noise_(variety + payload_size) {
        for (std::size_t id = 0; id < id_count; ++id)
            ids.push_back("cat-" + std::to_string(id) + ".1:bmi_c_cfe:bmi_multi");
        std::mt19937 random(1); // NOLINT(cert-*): the same bytes in every run.
        std::ranges::generate(noise_, [&] { return static_cast<char>(random()); });
    }

    RecordView record(std::size_t id, std::int64_t step) const {
        const std::size_t start = (id * (size + 8) + step * 977) % variety;
        return {ids[id], step, step * 3600, std::span(noise_).subspan(start, size), 1};
    }

    /// Calls `visit(record, ends_step)` for each record, step by step.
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

enum class Grain { each_record, whole_step };

/// A relaxed commit for each record, or a strict one for each step. It ends with all of them durable.
/// `before_each` may throw to stop it.
inline void save(RecordBackend& backend, const Workload& workload, Grain grain, void (*before_each)() = nullptr) {
    const Durability durability = grain == Grain::each_record ? Durability::relaxed : Durability::strict;
    std::unique_ptr<Writer> writer;
    const Result<void> saved = guarded([&] {
        workload.each([&](const RecordView& record, bool ends_step) {
            if (before_each) before_each();
            if (!writer) writer = backend.writer(std::chrono::system_clock::now(), durability).value();
            writer->write(record).value();
            if (ends_step || grain == Grain::each_record) std::exchange(writer, nullptr)->commit().value();
        });
    });
    if (writer) writer->discard();
    saved.value();
    finalize_all(backend).value();
}

inline void require_equal(const Record& found, const RecordView& saved) {
    const std::string_view payload(found.payload.data(), found.payload.size());
    if (payload != std::string_view(saved.payload.data(), saved.payload.size())) {
        fail(corrupted("bench: " + quote(found.id) + " came back with other bytes"));
    }
}

} // namespace cairn::bench
