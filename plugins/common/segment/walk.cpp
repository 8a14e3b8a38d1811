#include "common/segment/walk.hpp"

#include "common/segment/cursor.hpp"
#include "common/segment/recovery.hpp"

#include <tuple>

namespace cairn::segment {

namespace {

constexpr std::uint64_t until_end_frame = std::numeric_limits<std::uint64_t>::max();

/// Frames that lie together and have one origin.
struct Stretch {
    const Segment* segment;
    Origin origin;
    std::uint64_t begin;
    std::uint64_t end;
};

Stretch whole(const Segment& segment) {
    return {&segment, segment.name().origin, segment.frames_begin(),
            segment.is_sealed() ? until_end_frame : segment.frames_end()};
}

void add_stretches(const Segment& segment, std::vector<Stretch>& stretches, DamageLog& damage) {
    std::span<const Section> sections;
    if (segment.name().revision != 0) damage.survive([&] { sections = segment.index().sections(); });
    if (sections.empty()) stretches.push_back(whole(segment));
    for (std::size_t i = 0; i < sections.size(); ++i) {
        const std::uint64_t end = i + 1 < sections.size() ? sections[i + 1].offset : until_end_frame;
        stretches.push_back({&segment, sections[i].origin, sections[i].offset, end});
    }
}

/// Calls `visit()` with `frames` at each record whose head is whole. False if `visit` stopped it.
template <class Visit>
bool each_record(const Stretch& stretch, FrameReader& frames, DamageLog& damage, const Visit& visit) {
    const std::shared_ptr<Source> source = stretch.segment->source();
    const std::uint64_t limit = std::min(stretch.end, source->size());
    frames.attach(source, stretch.segment->name().seed(), limit);
    for (std::uint64_t at = stretch.begin; at < stretch.end;) {
        if (!frames.read_head(at)) {
            damage.note(damaged_frame(frames, at).value());
            at = frames.find_record_after(at, limit);
            if (at >= limit) break;
        }
        if (frames.kind() == FrameKind::end) break;
        at = frames.end();
        if (frames.kind() == FrameKind::record && !visit()) return false;
    }
    return true;
}

void note_damaged_payload(const FrameReader& frames, DamageLog& damage) {
    const StoredRecord lost = frames.record();
    damage.note(damaged_payload(frames).value(), &lost);
}

/// All that lies around the frames.
void verify_structure(const Segment& segment, DamageLog& damage) {
    if (const auto& hidden = segment.damage()) return damage.note(*hidden);
    const std::shared_ptr<Source> source = segment.source();
    damage.survive([&] { read_synced_length(*source, segment.name()).value(); });
    if (!segment.is_sealed()) return;
    damage.survive([&] { Index(segment.name(), [opened = source] { return std::shared_ptr(opened); }).verify(); });
    if (segment.block_map_is_damaged()) {
        damage.note(damage_in(*source, source->size(), "the map of compressed blocks is damaged").value());
    }
}

} // namespace

Result<void> walk_versions(const Catalog& catalog, const Filter& filter, Payloads payloads, bool helped,
                           const VersionVisitor& visit) {
    DamageLog damage;
    std::vector<Stretch> stretches;
    for (const SharedSegment& segment : catalog.segments()) {
        if (!segment->summary().steps.overlaps({filter.first_step, filter.last_step})) continue;
        if (const auto& hidden = segment->damage()) damage.note(*hidden);
        add_stretches(*segment, stretches, damage);
    }
    std::ranges::sort(stretches, {}, [](const Stretch& stretch) {
        return std::tuple(stretch.origin, stretch.segment->name().revision, stretch.begin);
    });

    FrameReader frames(helped);
    Cursor cursor(false);
    for (const Stretch& stretch : stretches) {
        const bool finished = each_record(stretch, frames, damage, [&] {
            const StoredRecord head = frames.record();
            const Place place{stretch.segment, frames.offset(), 0, kit::moment_of(head)};
            if (!filter.passes(head) || cursor.is_overwritten(catalog, head.id, place, stretch.origin, damage))
                return true;
            const std::optional<StoredRecord> record = payloads == Payloads::read ? frames.read_whole() : head;
            if (!record) note_damaged_payload(frames, damage);
            return !record || visit(*record, stretch.origin);
        });
        if (!finished) return {};
    }
    return damage.outcome();
}

Result<void> verify_segments(std::vector<SharedSegment> segments, bool helped, const RecordVisitor& on_record,
                             const DamageVisitor& on_damage) {
    std::ranges::sort(segments, {}, [](const SharedSegment& segment) {
        return std::pair(segment->name().origin, segment->frames_begin());
    });
    DamageLog damage(&on_damage);
    FrameReader frames(helped);
    for (const SharedSegment& segment : segments) {
        verify_structure(*segment, damage);
        const bool finished = each_record(whole(*segment), frames, damage, [&] {
            if (frames.check_payload()) return on_record(frames.record());
            note_damaged_payload(frames, damage);
            return true;
        });
        if (!finished) return {};
    }
    return damage.outcome();
}

} // namespace cairn::segment
