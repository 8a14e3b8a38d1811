// Reads and checks the frames of one segment.
#pragma once

#include "common/segment/window.hpp"

#include <cairn/query.hpp>

namespace cairn::segment {

/// One thread at a time uses it. Damage is a false result; a failure to read is raised.
class FrameReader {
public:
    explicit FrameReader(bool helped) : window_(helped) {}

    /// No frame reaches past `end`.
    void attach(std::shared_ptr<Source> source, std::uint64_t seed, std::uint64_t end);
    const Source& source() const { return window_.source(); }

    /// Moves to the frame at `offset`, and checks its head. `size` is the frame's, where an entry gives it.
    bool read_head(std::uint64_t offset, std::uint64_t size = sizeof(RecordHead));
    /// The same for the record at `offset`, or after a commit frame there.
    bool read_record_head(std::uint64_t offset);
    /// The offset of the first whole record head after `offset`, or `limit` if none starts before that.
    std::uint64_t find_record_after(std::uint64_t offset, std::uint64_t limit);

    // Of the current frame.
    FrameKind kind() const { return kind_; }
    std::uint64_t offset() const { return offset_; }
    std::uint64_t end() const { return end_; }
    std::uint64_t size() const { return end_ - offset_; }
    /// Without its payload.
    StoredRecord record() const { return {record_, payload_size_}; }

    bool check_payload();
    /// Hands the record to `sink`. Its contents mean nothing if the payload turns out damaged.
    bool read_into(RecordSink& sink);
    /// The record with its payload, valid until the next call.
    std::optional<StoredRecord> read_whole();

    /// The id of the second record after this one, unchecked, if that is at hand. Good only for prefetching.
    std::optional<std::string_view> id_after_next() const;

private:
    bool is_small() const;
    template <class Take> bool stream_payload(const Take& take);

    Window window_;
    std::uint64_t seed_ = 0;

    FrameKind kind_ = FrameKind::end;
    std::uint64_t offset_ = 0;
    std::uint64_t end_ = 0;
    std::uint64_t head_hash_ = 0;
    RecordView record_;
    std::uint64_t payload_size_ = 0;
    std::span<const char> small_rest_; // The payload and its check, when the frame was taken whole.
    std::string large_id_;
    BigVector<char> large_payload_;
};

} // namespace cairn::segment
