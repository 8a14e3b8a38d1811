// Records in memory, on their way to a store.
#pragma once

#include "common/version_index.hpp"

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace cairn::common {

/// Records with each field in an array of its own, which is how array stores take them.
struct Columns {
    std::vector<std::int64_t> steps;
    std::vector<std::int64_t> times;
    std::vector<std::int64_t> epochs;
    /// Row `n` has the bytes from offset `n` up to offset `n + 1`.
    std::vector<std::uint64_t> id_offsets = {0};
    std::vector<std::uint64_t> payload_offsets = {0};
    std::vector<char> ids;
    BigVector<char> payloads;

    std::size_t size() const { return steps.size(); }
    std::uint64_t bytes() const { return ids.size() + payloads.size() + size() * 5 * sizeof(std::int64_t); }
    std::string_view id(std::size_t row) const {
        return {ids.data() + id_offsets[row], id_offsets[row + 1] - id_offsets[row]};
    }
    kit::Moment moment(std::size_t row) const { return {steps[row], times[row], epochs[row]}; }
    std::uint64_t payload_size(std::size_t row) const { return payload_offsets[row + 1] - payload_offsets[row]; }
    RecordView record(std::size_t row) const;

    /// After a failure the columns are as they were.
    void add(const RecordView& record);
    void truncate(std::size_t rows) noexcept;
};

/// The first records of a Batcher's buffer. It is cheap to copy, never changes, and any thread may search it.
class Batch {
public:
    Batch() = default;

    std::size_t size() const { return size_; }

    /// Holds the records in its first `size()` rows, in write order; more may follow.
    /// REQUIRES: the caller is the sink. Its other threads may call this once its own call can no longer fail.
    const Columns& columns() const { return buffer_->columns; }

    /// Hands the winner to `sink`, unless `rival`, the moment of a record that was written before these, beats it.
    bool find(const Query& query, const std::optional<kit::Moment>& rival, RecordSink& sink) const;
    /// The moment of the winner.
    std::optional<kit::Moment> best(const Query& query) const;
    /// Whether it has a later write of this version.
    bool holds(const RecordView& version) const;
    /// As RecordBackend::list. False if `visit` returned false.
    bool list(const Filter& filter, Payloads payloads, const RecordVisitor& visit) const;

private:
    friend class Batcher;

    struct Buffer {
        std::mutex mutex;
        Columns columns;
        std::unique_ptr<VersionIndex> index; // Made by the first search, so that saving alone never pays for it.
    };

    Batch(std::shared_ptr<Buffer> buffer, std::size_t size) : buffer_(std::move(buffer)), size_(size) {}
    /// REQUIRES: the buffer's mutex is held.
    const VersionIndex& index() const;
    VersionIndex::Entry limit() const { return static_cast<VersionIndex::Entry>(size_); }

    std::shared_ptr<Buffer> buffer_;
    std::size_t size_ = 0;
};

} // namespace cairn::common
