#include "file/cached_source.hpp"

namespace cairn::file {

namespace {

constexpr std::uint64_t cached_region_size = 2 << 20;
// Past this size the copy outweighs the call.
constexpr std::size_t largest_cached_read = 2 << 10;
// By then the calls have cost about as much as reading the whole region.
constexpr unsigned reads_before_caching = 192;
constexpr std::uint64_t reads_before_counting = 64;

} // namespace

CachedSource::CachedSource(std::shared_ptr<Source> source, std::shared_ptr<CacheBudget> budget)
    : source_(std::move(source)), budget_(std::move(budget)) {}

CachedSource::~CachedSource() {
    for (const Region& region : regions_) {
        if (region.reads > 0) budget_->touched -= cached_region_size;
    }
}

std::size_t CachedSource::read(std::uint64_t offset, std::span<char> into) {
    if (into.size() > largest_cached_read || !is_busy() || offset / cached_region_size >= regions_.size()) {
        return source_->read(offset, into);
    }
    Region& region = regions_[offset / cached_region_size];
    const std::uint64_t skip = offset % cached_region_size;
    if (!region.ready.load(std::memory_order_acquire)) {
        count_read(region, offset - skip);
    } else if (skip + into.size() <= region.bytes.size()) {
        std::copy_n(region.bytes.data() + skip, into.size(), into.begin());
        return into.size();
    }
    return source_->read(offset, into);
}

/// Most sources of a large store serve a few reads and are closed, so the regions are made only for a busy one.
bool CachedSource::is_busy() {
    if (busy_.load(std::memory_order_acquire)) return true;
    if (++early_reads_ == reads_before_counting) {
        regions_ = std::vector<Region>(source_->size() / cached_region_size + 1);
        busy_.store(true, std::memory_order_release);
    }
    return false;
}

void CachedSource::count_read(Region& region, std::uint64_t offset) {
    if (region.reads.load(std::memory_order_relaxed) >= reads_before_caching) return;
    const unsigned reads = ++region.reads;
    if (reads == 1) budget_->touched += cached_region_size;
    if (reads != reads_before_caching || budget_->touched > budget_->limit) return;
    // If this fails, reads go on one by one, and each meets only its own faults.
    guarded([&] {
        region.load = std::make_unique<Task>([this, &region, offset] {
            BigVector<char> bytes(cached_region_size);
            bytes.resize(source_->read(offset, bytes));
            region.bytes = std::move(bytes);
            region.ready.store(true, std::memory_order_release);
        });
        region.load->start_or_run(budget_->helped);
    });
}

} // namespace cairn::file
