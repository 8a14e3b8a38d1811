// The unit of state that a backend stores.
#pragma once

#include <cairn/timestamp.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cairn {

/// An id is up to this many bytes of any value. It is stored and compared verbatim.
inline constexpr std::size_t max_id_size = 65535;

/// Ids that start with this are the library's own, such as a snapshot's manifests.
inline constexpr std::string_view reserved_id_prefix = "cairn::";

/// A record whose id and payload belong to someone else. The fields are those of Record.
struct RecordView {
    std::string_view id;
    std::int64_t time_step = 0;
    std::int64_t simulation_timestamp = 0;
    std::span<const char> payload;
    std::int64_t checkpoint_epoch = 0;

    RecordView() = default;
    RecordView(std::string_view record_id, std::int64_t step, std::int64_t timestamp, std::span<const char> bytes,
               std::int64_t epoch = 0)
        : id(record_id), time_step(step), simulation_timestamp(timestamp), payload(bytes), checkpoint_epoch(epoch) {}
};

/// The state of one thing at one step. Every field comes back from a store as it went in.
///
/// An id, step, time and epoch together make a *version*. A store keeps each version until it is erased.
struct Record {
    std::string id;
    std::int64_t time_step = 0;
    std::int64_t simulation_timestamp = 0; ///< The model's clock, in seconds since 1970, UTC.
    std::vector<char> payload;             ///< Opaque, and may be empty.
    std::int64_t checkpoint_epoch = 0;     ///< When it was saved, in seconds. 0 takes the Writer's epoch.

    Record() = default;
    Record(std::string record_id, std::int64_t step, std::int64_t timestamp, std::vector<char> bytes,
           std::int64_t epoch = 0)
        : id(std::move(record_id)), time_step(step), simulation_timestamp(timestamp), payload(std::move(bytes)),
          checkpoint_epoch(epoch) {}
    explicit Record(const RecordView& view)
        : Record(std::string(view.id), view.time_step, view.simulation_timestamp,
                 {view.payload.begin(), view.payload.end()}, view.checkpoint_epoch) {}

    operator RecordView() const { return {id, time_step, simulation_timestamp, payload, checkpoint_epoch}; }
    bool operator==(const Record&) const = default;
};

/// A record as a store presents it. `payload` holds all, the start, or none of its `payload_size` bytes.
struct StoredRecord : RecordView {
    std::uint64_t payload_size = 0;

    StoredRecord() = default;
    StoredRecord(const RecordView& whole) : RecordView(whole), payload_size(whole.payload.size()) {}
    StoredRecord(const Record& whole) : StoredRecord(RecordView(whole)) {}
    StoredRecord(const RecordView& start, std::uint64_t size) : RecordView(start), payload_size(size) {}
};

} // namespace cairn
