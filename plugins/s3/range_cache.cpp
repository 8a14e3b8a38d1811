#include "s3/range_cache.hpp"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <utility>

namespace cairn::s3 {

namespace {

// A request costs about as long as a megabyte or two in transit. So scattered reads in one region fetch more each
// time, and soon all of it.
constexpr std::uint64_t region_size = 4 << 20;
constexpr std::array<std::uint64_t, 3> fetch_sizes{64 << 10, 512 << 10, region_size};
// Less would drop what was fetched ahead before it is read.
constexpr std::uint64_t least_budget = 32 << 20;
constexpr std::size_t fetches_at_once = 16;

std::uint64_t round_up(std::uint64_t offset, std::uint64_t stride) {
    return (offset + stride - 1) / stride * stride;
}

/// In huge pages, where it fills one.
char* allocate(std::size_t size) {
    constexpr std::size_t huge_page = 2 << 20;
    const bool is_huge = size >= huge_page;
    void* bytes = is_huge ? std::aligned_alloc(huge_page, round_up(size, huge_page)) : std::malloc(size);
    if (!bytes) throw std::bad_alloc();
    if (is_huge) ::madvise(bytes, size, MADV_HUGEPAGE);
    return static_cast<char*>(bytes);
}

std::uint64_t tail_of(const Object& object) {
    return object.size - std::min(object.size, RangeCache::tail_size);
}

} // namespace

struct RangeCache::Extent {
    std::string name;
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::list<SharedExtent>::iterator use;
    bool is_ordered = false; // Some thread is to fill it.
    bool is_held = true;
    std::atomic<std::int64_t> unread = 0; // Counted only for a whole region that was fetched ahead.

    std::mutex filling;
    Buffer bytes; // Null until it is filled, and then unchanged while anyone reads it.
};

RangeCache::RangeCache(const Bucket& bucket, std::uint64_t budget)
    : bucket_(bucket), budget_(std::max(budget, least_budget)), fetchers_(fetches_at_once) {}

void RangeCache::read(const Object& object, std::uint64_t offset, std::span<char> into) {
    bucket_.require_own_process();
    while (!into.empty()) {
        const SharedExtent extent = extent_at(object, offset, into.size());
        fill(*extent, Retry::until_timeout);
        const std::size_t count = std::min<std::uint64_t>(into.size(), extent->end - offset);
        std::copy_n(extent->bytes.get() + (offset - extent->begin), count, into.data());
        note_read(extent, count);
        offset += count;
        into = into.subspan(count);
    }
}

void RangeCache::fetch_ahead(const Object& object, std::uint64_t offset, std::uint64_t size) {
    bucket_.require_own_process();
    const std::uint64_t end = std::min(object.size, offset + std::min(size, budget_ / 2));
    const std::lock_guard lock(mutex_);
    while (offset < end) {
        const SharedExtent extent = claim(object, offset, offset, round_up(offset + 1, region_size));
        offset = extent->end;
        order(extent);
    }
}

void RangeCache::fetch_tail(const Object& object) {
    bucket_.require_own_process();
    const std::lock_guard lock(mutex_);
    if (object.size > 0) order(claim(object, object.size - 1, tail_of(object), object.size));
}

void RangeCache::order(const SharedExtent& extent) {
    if (std::exchange(extent->is_ordered, true)) return;
    if (extent->end - extent->begin == region_size) extent->unread = region_size;
    // If this fails, the read that needs it tries again and reports.
    fetchers_.submit([this, wanted = std::weak_ptr(extent)] {
        if (const SharedExtent held = wanted.lock()) fill(*held, Retry::never);
    });
}

void RangeCache::clear() {
    const std::lock_guard lock(mutex_);
    holdings_.clear();
    for (const SharedExtent& extent : by_use_) extent->is_held = false;
    by_use_.clear();
    spent_.clear();
    held_ = 0;
}

RangeCache::SharedExtent RangeCache::extent_at(const Object& object, std::uint64_t offset, std::uint64_t size) {
    const std::lock_guard lock(mutex_);
    Holding& holding = holdings_[object.name];
    const auto next = holding.by_end.upper_bound(offset);
    if (next != holding.by_end.end() && next->second->begin <= offset) {
        by_use_.splice(by_use_.begin(), by_use_, next->second->use);
        return next->second;
    }
    std::uint64_t begin = tail_of(object);
    std::uint64_t end = object.size;
    if (offset < begin) {
        // The count starts over, so that a store far larger than the cache is not fetched whole for each record.
        const std::uint64_t stride =
            fetch_sizes.at(holding.misses_by_region[offset / region_size]++ % fetch_sizes.size());
        begin = offset / stride * stride;
        end = round_up(offset + std::min(size, region_size), stride);
        // One request for the region beats one for each gap between its pieces.
        if (stride == region_size) drop_within(holding, begin, begin + region_size);
    }
    SharedExtent extent = claim(object, offset, begin, end);
    extent->is_ordered = true;
    return extent;
}

/// The extent that has `offset`. A new one takes as much of the range around it as no other has.
RangeCache::SharedExtent RangeCache::claim(const Object& object, std::uint64_t offset, std::uint64_t begin,
                                           std::uint64_t end) {
    auto& extents = holdings_[object.name].by_end;
    const auto next = extents.upper_bound(offset);
    if (next != extents.end() && next->second->begin <= offset) return next->second;

    auto extent = std::make_shared<Extent>();
    extent->name = object.name;
    extent->begin = next == extents.begin() ? begin : std::max(begin, std::prev(next)->first);
    extent->end = std::min(end, next == extents.end() ? object.size : next->second->begin);
    extent->use = by_use_.insert(by_use_.begin(), extent);
    held_ += extent->end - extent->begin;
    extents.emplace(extent->end, extent);
    while (held_ > budget_) drop(*by_use_.back());
    return extent;
}

void RangeCache::drop_within(Holding& holding, std::uint64_t begin, std::uint64_t end) {
    for (auto next = holding.by_end.upper_bound(begin); next != holding.by_end.end() && next->first <= end;) {
        Extent& extent = *(next++)->second;
        if (extent.begin >= begin) drop(extent);
    }
}

void RangeCache::drop(Extent& extent) {
    extent.is_held = false;
    held_ -= extent.end - extent.begin;
    holdings_[extent.name].by_end.erase(extent.end);
    by_use_.erase(extent.use);
}

void RangeCache::note_read(const SharedExtent& extent, std::size_t count) {
    const std::int64_t unread = extent->unread.fetch_sub(static_cast<std::int64_t>(count));
    if (unread <= 0 || std::cmp_greater(unread, count)) return;
    const std::lock_guard lock(mutex_);
    spent_.emplace_back(extent);
}

/// A run of reads passes through a few buffers, since faulting in a new one takes about as long as filling it.
RangeCache::Buffer RangeCache::buffer_of(std::size_t size) {
    const std::lock_guard lock(mutex_);
    // The last stays, since reads that overlap make one count as spent a little early.
    while (size == region_size && spent_.size() > 1) {
        const SharedExtent extent = spent_.front().lock();
        spent_.pop_front();
        if (!extent || !extent->is_held) continue;
        drop(*extent);
        // No Reader can reach it any more, but a fetcher that is late still may.
        if (extent.use_count() > 1) continue;
        const std::unique_lock idle(extent->filling, std::try_to_lock);
        if (idle) return std::exchange(extent->bytes, {});
    }
    return Buffer(allocate(size));
}

void RangeCache::fill(Extent& extent, Retry retry) {
    const std::lock_guard lock(extent.filling);
    if (extent.bytes) return;
    const std::size_t size = extent.end - extent.begin;
    Buffer bytes = buffer_of(size);
    bucket_.get(extent.name, extent.begin, {bytes.get(), size}, retry);
    extent.bytes = std::move(bytes);
}

} // namespace cairn::s3
