// Guesses which objects will be read next, and has them fetched side by side. The format reads ahead only within one
// segment, so each new one would otherwise cost a few round trips in a row.
#pragma once

#include "common/segment/name.hpp"
#include "s3/range_cache.hpp"

namespace cairn::s3 {

/// Any thread may call it.
class Foresight {
public:
    explicit Foresight(RangeCache& cache) : cache_(cache) {}

    /// Starts over, with these as the store's objects.
    void learn(const std::vector<Object>& listing);

    /// A lookup that opens a few segments of one step, typically one from each rank, is going through them all.
    void note_opened(const segment::SegmentName& name);
    /// Its first records are being read. `list`, `verify` and `compact` go on to the next in the write order.
    void note_begun(const segment::SegmentName& name, const Object& object);
    /// Nearly all of it has been asked for. A restore goes on to what the same process stored next, at that step.
    void note_ending(const segment::SegmentName& name);

private:
    struct Listed {
        Object object;
        std::int64_t last_step;
    };
    using Order = std::multimap<segment::Origin, Listed>;

    struct Siblings {
        std::vector<Object> objects;
        unsigned opened = 0;
    };

    RangeCache& cache_;
    std::mutex mutex_;
    Order in_write_order_;
    std::map<std::int64_t, Siblings> by_last_step_;
    Order::iterator after_last_begun_ = in_write_order_.end();
    unsigned begun_in_order_ = 0;
};

} // namespace cairn::s3
