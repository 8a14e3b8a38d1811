// Segments that end at the same step, typically one from each rank. A lookup that needs one of them needs them all.
#pragma once

#include "common/segment/router.hpp"

namespace cairn::segment {

/// It tries each segment in turn until the misses have cost about as much as a Router would, and then builds one.
/// Any thread may call it.
class Shelf {
public:
    /// REQUIRES: their serials fall.
    explicit Shelf(std::vector<SharedSegment> segments);

    const std::vector<SharedSegment>& segments() const { return segments_; }
    const Summary& summary() const { return summary_; }

    /// Calls `search(segment)` on those that may have what is wanted. It returns false for a wasted search.
    template <class Search> void search(const Wanted& wanted, const Search& search) const {
        if (routes_at_once_ && wanted.reserved_bits == 0 && !routing_.load(std::memory_order_relaxed)) route();
        // The names alone lead to a reserved id.
        const Router* router = wanted.reserved_bits == 0 ? ready_router_.load(std::memory_order_acquire) : nullptr;
        const auto consider = [&](std::size_t position) {
            const Segment& segment = *segments_[position];
            if (wanted.may_be_in(segment.summary()) && !search(segment) && !router && wanted.reserved_bits == 0) {
                note_miss(segment);
            }
        };
        if (router && wanted.holder != 0 && !router->may_be_shared(wanted.hash)) {
            // The router is too large for the processor's cache, and could only name the same one.
            const auto holder = std::ranges::lower_bound(segments_, wanted.holder, std::greater<>(), &Segment::serial);
            if (holder != segments_.end() && (*holder)->serial() == wanted.holder) {
                return consider(holder - segments_.begin());
            }
        }
        if (router) return router->route(wanted.hash, consider);
        for (std::size_t position = 0; position < segments_.size(); ++position) consider(position);
    }

    void prefetch(std::uint64_t hash) const {
        if (const Router* router = ready_router_.load(std::memory_order_acquire)) router->prefetch(hash);
    }

private:
    void note_miss(const Segment& segment) const;
    void route() const;

    std::vector<SharedSegment> segments_;
    Summary summary_;
    bool routes_at_once_ = false; // In a bucket the keys come with the footer, and each miss would be a request.
    mutable std::atomic<std::uint64_t> misses_ = 0;
    mutable std::atomic<bool> routing_ = false;
    mutable std::unique_ptr<Router> router_;
    mutable std::atomic<const Router*> ready_router_ = nullptr;
};

} // namespace cairn::segment
