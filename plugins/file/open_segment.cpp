#include "file/open_segment.hpp"

namespace cairn::file {

using segment::Segment;
using segment::SharedSegment;

void OpenSegment::commit(Durability durability) {
    if (!in_event_) {
        if (durability == Durability::strict) sync();
        return;
    }
    builder_.end_event();
    if (durability == Durability::strict) file_.sync();
    else file_.reveal();
    builder_.keep();
    in_event_ = false;
    if (durability == Durability::strict) file_.mark(builder_.kept_size());
}

bool OpenSegment::discard() {
    in_event_ = false;
    return builder_.rewind() && !file_.sync_has_failed();
}

void OpenSegment::sync() {
    if (file_.is_durable()) return;
    file_.sync();
    file_.mark(builder_.kept_size());
}

segment::SegmentName OpenSegment::seal() {
    const segment::SegmentName sealed = builder_.finish();
    file_.publish(sealed);
    return sealed;
}

std::vector<SharedSegment> OpenSegment::indexed(segment::SourceCache& sources) {
    const std::size_t kept = builder_.kept_records();
    if (kept > indexed_records_) {
        // The new piece swallows those before it that are less than twice its size.
        std::size_t first = indexed_records_;
        std::size_t stay = pieces_.size();
        while (stay > 0 && first - pieces_[stay - 1].first_record < 2 * (kept - first))
            first = pieces_[--stay].first_record;
        const std::uint64_t offset = stay > 0 ? pieces_[stay - 1].segment->frames_end() : sizeof(segment::Header);
        Piece piece{first, Segment::of_builder(sources, builder_, first, offset)};
        pieces_.resize(stay + 1);
        pieces_.back() = std::move(piece);
        indexed_records_ = kept;
    }
    std::vector<SharedSegment> segments(pieces_.size());
    std::ranges::transform(pieces_, segments.rbegin(), &Piece::segment);
    return segments;
}

SharedSegment OpenSegment::indexed_whole(segment::SourceCache& sources) const {
    return Segment::of_builder(sources, builder_, 0, sizeof(segment::Header));
}

} // namespace cairn::file
