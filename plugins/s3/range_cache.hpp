// Turns many small reads into few large requests, in bounded memory.
#pragma once

#include "s3/bucket.hpp"

#include <cstdlib>
#include <list>
#include <map>

namespace cairn::s3 {

/// Any thread may call it.
class RangeCache {
public:
    /// The end of a segment that holds all that opening it needs, for a rank's share of ids.
    static constexpr std::uint64_t tail_size = 96 << 10;

    RangeCache(const Bucket& bucket, std::uint64_t budget);

    std::uint64_t budget() const { return budget_; }
    /// REQUIRES: the range lies within the object.
    void read(const Object& object, std::uint64_t offset, std::span<char> into);
    /// Starts fetching a range, and the rest of the region where it ends.
    void fetch_ahead(const Object& object, std::uint64_t offset, std::uint64_t size);
    void fetch_tail(const Object& object);
    void clear();

private:
    struct Extent;
    using SharedExtent = std::shared_ptr<Extent>;

    struct Free {
        void operator()(char* bytes) const { std::free(bytes); }
    };
    using Buffer = std::unique_ptr<char, Free>;

    /// What is held of one object. Its extents do not overlap.
    struct Holding {
        std::map<std::uint64_t, SharedExtent> by_end;
        std::map<std::uint64_t, unsigned> misses_by_region;
    };

    SharedExtent extent_at(const Object& object, std::uint64_t offset, std::uint64_t size);
    SharedExtent claim(const Object& object, std::uint64_t offset, std::uint64_t begin, std::uint64_t end);
    void drop_within(Holding& holding, std::uint64_t begin, std::uint64_t end);
    void drop(Extent& extent);
    void order(const SharedExtent& extent);
    void fill(Extent& extent, Retry retry);
    void note_read(const SharedExtent& extent, std::size_t count);
    Buffer buffer_of(std::size_t size);

    const Bucket& bucket_;
    std::uint64_t budget_;
    std::mutex mutex_;
    std::map<std::string, Holding> holdings_;
    std::list<SharedExtent> by_use_;          // The last is the next to go.
    std::deque<std::weak_ptr<Extent>> spent_; // Fetched ahead, and since read through.
    std::uint64_t held_ = 0;
    Workers fetchers_;
};

} // namespace cairn::s3
