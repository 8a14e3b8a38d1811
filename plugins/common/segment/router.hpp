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

    /// Calls `visit(position)` once for each segment that has the hash, and seldom for another.
    template <class Visit> void route(std::uint64_t hash, const Visit& visit) const {
        const std::uint32_t key = key_of(hash);
        for (std::size_t at = home_of(key); slots_[at] != empty; at = next(at)) {
            if (slots_[at] >> 16U == (key & 0xffffU)) visit(slots_[at] & 0xffffU);
        }
        for (const std::size_t position : unrouted_) visit(position);
    }

    void prefetch(std::uint64_t hash) const { __builtin_prefetch(&slots_[home_of(key_of(hash))]); }

private:
    static constexpr std::uint32_t empty = 0xffffffff;

    std::size_t home_of(std::uint32_t key) const { return (key * slots_.size()) >> 32U; }
    std::size_t next(std::size_t at) const { return at + 1 == slots_.size() ? 0 : at + 1; }
    void insert(std::uint32_t key, std::size_t position);

    BigVector<std::uint32_t> slots_; // The low half of a key, then a segment's position. Linear probing.
    std::vector<std::size_t> unrouted_;
};

} // namespace cairn::segment
