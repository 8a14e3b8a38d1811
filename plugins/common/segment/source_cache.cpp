#include "common/segment/source_cache.hpp"

namespace cairn::segment {

std::shared_ptr<Source> SourceCache::find(const SegmentName& name) {
    const std::uint64_t key = name.seed();
    {
        const std::lock_guard lock(mutex_);
        if (const auto found = open_.find(key); found != open_.end()) return found->second;
    }
    // Opened outside the lock, since on a network file system that is a round trip.
    std::shared_ptr<Source> source = volume_.open(name);
    if (!source) return nullptr;

    const std::lock_guard lock(mutex_);
    if (keys_.size() < volume_.open_limit()) {
        keys_.push_back(key);
    } else {
        // At random: ranks' files are often read in rotation, where dropping the oldest would always miss.
        open_.erase(std::exchange(keys_[victims_() % keys_.size()], key));
    }
    return open_[key] = std::move(source);
}

std::shared_ptr<Source> SourceCache::get(const SegmentName& name) {
    if (std::shared_ptr<Source> source = find(name)) return source;
    fail(io_error("read " + store_ + ": the segment " + name.text() +
                  " has gone. If the store was pruned or compacted meanwhile, refresh or open it again"));
}

void SourceCache::clear() {
    const std::lock_guard lock(mutex_);
    open_.clear();
    keys_.clear();
}

} // namespace cairn::segment
