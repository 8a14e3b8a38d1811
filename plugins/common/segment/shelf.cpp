#include "common/segment/shelf.hpp"

namespace cairn::segment {

Shelf::Shelf(std::vector<SharedSegment> segments) : segments_(std::move(segments)) {
    for (const SharedSegment& segment : segments_) {
        summary_.steps.include(segment->summary().steps);
        summary_.times.include(segment->summary().times);
        summary_.reserved_ids |= segment->summary().reserved_ids;
    }
    // Only where every search of the shelf would open them all anyway.
    const auto holds_one_step = [](const SharedSegment& segment) {
        return segment->summary().steps.first == segment->summary().steps.last;
    };
    routes_at_once_ =
        segments_.size() > 4 && segments_.front()->is_remote() && std::ranges::all_of(segments_, holds_one_step);
}

void Shelf::note_miss(const Segment& segment) const {
    // A miss reads a page. Routing reads once from each segment, and this many keys cost about one more read.
    constexpr std::uint64_t keys_per_read = 4096;
    const std::uint64_t reads_to_route = segments_.size() * (1 + segment.index().key_count() / keys_per_read);
    if (++misses_ > reads_to_route) route();
}

void Shelf::route() const {
    if (routing_.exchange(true)) return;
    // Without the memory for it, lookups are slower and still right.
    guarded([&] {
        router_ = std::make_unique<Router>(segments_);
        ready_router_.store(router_.get(), std::memory_order_release);
    });
}

} // namespace cairn::segment
