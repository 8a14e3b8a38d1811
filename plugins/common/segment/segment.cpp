#include "common/segment/segment.hpp"

#include "common/segment/recovery.hpp"

namespace cairn::segment {

Segment::Segment(SourceCache& sources, const SegmentName& name)
    : sources_(sources), name_(name), summary_(name.summary) {
    static std::atomic<std::uint64_t> last_serial = 0;
    serial_ = ++last_serial;
}

SharedSegment Segment::scan(SourceCache& sources, const SegmentName& name, bool helped, const SharedSegment& earlier) {
    const std::shared_ptr<Source> stored = sources.find(name);
    if (!stored) return nullptr;
    // The mark is read before the size, so that a live writer cannot move it past what is scanned.
    const Result<std::uint64_t> synced = read_synced_length(*stored, name);
    const std::uint64_t size = stored->size();
    // A file that its writer padded can gain commits without growing.
    if (earlier && earlier->name_.state == name.state && earlier->scanned_size_ == size &&
        !has_event_at(earlier->source(), name.seed(), earlier->frames_end_)) {
        return earlier;
    }

    auto segment = std::make_shared<Segment>(sources, name);
    segment->scanned_size_ = size;
    Recovered recovered = recover(segment->source(), name.seed(), synced.value_or(sizeof(Header)), helped);
    segment->damage_ = synced ? std::move(recovered.damage) : synced.error();
    segment->set_entries(std::move(recovered.entries), recovered.frames_end);
    return segment;
}

SharedSegment Segment::of_builder(SourceCache& sources, const SegmentBuilder& builder, std::size_t first,
                                  std::uint64_t offset) {
    auto segment = std::make_shared<Segment>(sources, builder.name().in_state(State::open));
    segment->frames_begin_ = offset;
    segment->set_entries(builder.entries().sort(first, builder.kept_records()), builder.kept_size());
    if (const std::span<const BlockPlace> blocks = builder.kept_blocks(); !blocks.empty()) {
        const auto from = std::ranges::lower_bound(blocks, offset, {}, &BlockPlace::offset);
        segment->block_map_ = std::make_shared<BlockMap>(BlockMap{{from, blocks.end()}});
    }
    return segment;
}

void Segment::set_entries(SortedEntries entries, std::uint64_t frames_end) {
    frames_end_ = frames_end;
    summary_ = damage_ ? Summary::anything() : entries.summary;
    if (damage_) return;
    index_ = std::make_unique<Index>(std::move(entries), name_.origin, frames_end);
    ready_index_ = index_.get();
}

const Index& Segment::load_index() const {
    if (damage_) fail(Failure(*damage_));
    const std::lock_guard lock(index_mutex_);
    if (!index_) index_ = std::make_unique<Index>(name_, [this] { return source(); });
    ready_index_.store(index_.get(), std::memory_order_release);
    return *index_;
}

std::shared_ptr<Source> Segment::source() const {
    std::shared_ptr<Source> stored = sources_.get(name_);
    if (name_.codec == Codec::none) return stored;
    auto map = block_map(*stored);
    return unpacked(std::move(stored), name_, std::move(map));
}

bool Segment::block_map_is_damaged() const {
    return name_.codec != Codec::none && read_block_map(*stored_source(), name_).is_damaged;
}

std::shared_ptr<const BlockMap> Segment::block_map(Source& stored) const {
    const std::lock_guard lock(map_mutex_);
    if (!block_map_) block_map_ = std::make_shared<BlockMap>(read_block_map(stored, name_));
    return block_map_;
}

} // namespace cairn::segment
