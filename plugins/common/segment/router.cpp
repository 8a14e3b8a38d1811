#include "common/segment/router.hpp"

namespace cairn::segment {

Router::Router(std::span<const SharedSegment> segments) {
    std::vector<std::vector<std::uint32_t>> keys(segments.size());
    std::uint64_t total = 0;
    for (std::size_t i = 0; i < segments.size(); ++i) {
        if (!guarded([&] { keys[i] = segments[i]->index().keys(); })) unrouted_.push_back(i);
        keys[i].erase(std::unique(keys[i].begin(), keys[i].end()), keys[i].end());
        total += keys[i].size();
    }
    filled_.resize((total + total / 2) / bucket_size + 1);
    slots_.resize(filled_.size() * bucket_size);
    for (std::size_t i = 0; i < segments.size(); ++i) {
        for (const std::uint32_t key : std::exchange(keys[i], {})) insert(key, i);
    }
}

void Router::insert(std::uint32_t key, std::size_t position) {
    std::size_t bucket = home_of(key);
    while (filled_[bucket] == bucket_size) bucket = next(bucket);
    slots_[bucket * bucket_size + filled_[bucket]++] = key << 16U | static_cast<std::uint32_t>(position);
}

void Router::find_shared() const {
    const std::lock_guard lock(shared_mutex_);
    if (knows_shared_) return;
    // Two slots of one key lie in the same run of buckets, all but the last of them full.
    shared_.assign(slots_.size(), false);
    std::vector<std::uint32_t> run_by_key(0x10000, 0);
    const std::size_t first = next(std::ranges::min_element(filled_) - filled_.begin());
    std::uint32_t run = 1;
    std::size_t run_start = first;
    std::size_t bucket = first;
    do {
        for (const std::uint32_t slot : slots_of(bucket)) {
            if (std::exchange(run_by_key[slot >> 16U], run) != run) continue;
            // Any bucket of the run so far could be the key's home.
            std::size_t home = run_start;
            for (; home != bucket; home = next(home)) shared_[flag_of(home, slot >> 16U)] = true;
            shared_[flag_of(home, slot >> 16U)] = true;
        }
        if (filled_[bucket] < bucket_size) {
            ++run;
            run_start = next(bucket);
        }
        bucket = next(bucket);
    } while (bucket != first);
    knows_shared_.store(true, std::memory_order_release);
}

} // namespace cairn::segment
