// Tells which of many segments may hold an id, in 6 bytes an id, so that a lookup need not try them all.
#pragma once

#include "common/big_vector.hpp"
#include "common/segment/segment.hpp"

namespace cairn::segment {

class Router {
public:
    static constexpr std::size_t max_segments = 0xffff;

    /// Reads the keys of each segment. One whose keys cannot be read is named for every id.
    explicit Router(std::span<const SharedSegment> segments);

    /// Calls `visit(position)` for each segment that has the hash. Seldom, it names another, or one twice.
    template <class Visit> void route(std::uint64_t hash, const Visit& visit) const {
        const std::uint32_t key = key_of(hash);
        for (std::size_t bucket = home_of(key);; bucket = next(bucket)) {
            const std::span<const std::uint32_t> slots = slots_of(bucket);
            for (const std::uint32_t slot : slots) {
                if (slot >> 16U == (key & 0xffffU)) visit(slot & 0xffffU);
            }
            if (slots.size() < bucket_size) break;
        }
        for (const std::size_t position : unrouted_) visit(position);
    }

    /// False only if at most one segment has the hash.
    bool may_be_shared(std::uint64_t hash) const {
        if (!knows_shared_.load(std::memory_order_acquire)) find_shared();
        const std::uint32_t key = key_of(hash);
        return !unrouted_.empty() || shared_[flag_of(home_of(key), key)];
    }

    void prefetch(std::uint64_t hash) const {
        const std::size_t bucket = home_of(key_of(hash));
        __builtin_prefetch(&filled_[bucket]);
        __builtin_prefetch(&slots_[bucket * bucket_size]);
    }

private:
    static constexpr std::size_t bucket_size = 16; // One cache line. A full bucket spills into the next.

    std::size_t home_of(std::uint32_t key) const { return (key * filled_.size()) >> 32U; }
    std::size_t next(std::size_t bucket) const { return bucket + 1 == filled_.size() ? 0 : bucket + 1; }
    std::span<const std::uint32_t> slots_of(std::size_t bucket) const {
        return {&slots_[bucket * bucket_size], filled_[bucket]};
    }
    static std::size_t flag_of(std::size_t home, std::uint32_t key) { return home * bucket_size + key % bucket_size; }
    void insert(std::uint32_t key, std::size_t position);
    void find_shared() const;

    BigVector<std::uint32_t> slots_; // The low half of a key, then a segment's position.
    std::vector<std::uint8_t> filled_;
    std::vector<std::size_t> unrouted_;

    mutable std::mutex shared_mutex_;
    mutable std::atomic<bool> knows_shared_ = false;
    mutable std::vector<bool> shared_; // A bit for each slot: small enough for the processor's cache.
};

} // namespace cairn::segment
