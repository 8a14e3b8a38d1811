// Turns records into the bytes of one segment.
#pragma once

#include "common/segment/entries.hpp"
#include "common/segment/packing.hpp"

namespace cairn::segment {

/// After a call has failed, only `rewind` may follow.
class SegmentBuilder {
public:
    /// Writes the header. `output` must outlive this.
    SegmentBuilder(const SegmentName& name, Output& output);

    void add(const RecordView& record);
    /// Ends the event, and flushes it.
    void end_event();
    /// Counts the ended event as committed.
    void keep();
    /// Drops what came after the last `keep`. If false, only `finish` may follow. REQUIRES: something was kept.
    bool rewind();
    /// Says that the records from here on were first written at `origin`, which is no earlier than the last.
    void continue_from(Origin origin);
    /// Appends the index, and returns the sealed name. REQUIRES: it has a record, and no event is under way.
    SegmentName finish();

    const SegmentName& name() const { return name_; }
    const EntryLog& entries() const { return entries_; }
    std::size_t kept_records() const { return kept_records_; }
    /// Before compression.
    std::uint64_t kept_size() const { return kept_size_; }
    /// Empty without compression.
    std::span<const BlockPlace> kept_blocks() const;

private:
    void append(std::span<const char> bytes);
    void append_bare_frame(FrameKind kind);
    std::uint64_t append_in_pieces(std::span<const char> payload);

    SegmentName name_;
    std::uint64_t seed_;
    std::unique_ptr<PackingOutput> packing_;
    Output& output_;
    std::vector<char> head_;
    EntryLog entries_;
    std::vector<Section> sections_;
    std::uint64_t size_ = sizeof(Header);
    std::uint64_t kept_size_ = sizeof(Header);
    std::size_t kept_records_ = 0;
};

} // namespace cairn::segment
