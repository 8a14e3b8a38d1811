// The segment that this process is appending to.
#pragma once

#include "common/segment/segment.hpp"
#include "file/segment_file.hpp"

#include <cairn/record_backend.hpp>

namespace cairn::file {

class OpenSegment {
public:
    OpenSegment(const std::string& folder, const segment::SegmentName& name, bool helped)
        : file_(folder, name, helped), builder_(name, file_) {}

    const segment::SegmentName& name() const { return builder_.name(); }
    const SegmentFile& file() const { return file_; }
    std::uint64_t committed_size() const { return builder_.kept_size(); }
    bool has_commits() const { return builder_.kept_records() > 0; }
    /// Whether an event has put anything in it that is neither committed nor discarded.
    bool in_event() const { return in_event_; }

    void add(const RecordView& record) {
        in_event_ = true;
        builder_.add(record);
    }
    void commit(Durability durability);
    /// False if it can take no more events. REQUIRES: `has_commits`.
    bool discard();
    /// Makes its commits durable, and leaves an event under way as it is.
    void sync();
    segment::SegmentName seal();

    /// Its commits, indexed for Readers in a few pieces. Each record is indexed a logarithmic number of times.
    std::vector<segment::SharedSegment> indexed(segment::SourceCache& sources);
    /// Its commits in one piece.
    segment::SharedSegment indexed_whole(segment::SourceCache& sources) const;

private:
    struct Piece {
        std::size_t first_record;
        segment::SharedSegment segment;
    };

    SegmentFile file_;
    segment::SegmentBuilder builder_;
    bool in_event_ = false;
    std::vector<Piece> pieces_;
    std::size_t indexed_records_ = 0;
};

} // namespace cairn::file
