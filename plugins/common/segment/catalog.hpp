// All the segments that a Reader sees, arranged so that a lookup touches few of them.
#pragma once

#include "common/segment/shelf.hpp"

namespace cairn::segment {

/// Where one write of a record lies.
struct Place {
    const Segment* segment;
    std::uint64_t offset;
    std::uint32_t size;
    Moment moment;
};

/// Whether `a` was written before `b`.
bool written_before(const Place& a, const Place& b);

/// It never changes, and any thread may call it.
class Catalog {
public:
    /// Keeps those shelves of `earlier` that are unchanged, with what they have learned.
    explicit Catalog(std::vector<SharedSegment> segments, const Catalog* earlier = nullptr);
    /// `base` and a few more, at a cost that does not depend on the size of `base`.
    Catalog(const Catalog& base, std::vector<SharedSegment> recent) : rows_(base.rows_), recent_(std::move(recent)) {}

    std::vector<SharedSegment> segments() const;

    /// Calls `search(segment)`, as Shelf does, from the highest step down.
    /// `search` may raise the first step of `wanted`, which spares the segments below it.
    template <class Search> void search(const Wanted& wanted, const Search& search) const {
        for (const SharedSegment& segment : recent_) {
            if (wanted.may_be_in(segment->summary())) search(*segment);
        }
        const auto is_too_late = [&](const Row& row) {
            return row.lowest_step_so_far > wanted.steps.last || row.earliest_time_so_far > wanted.times.last;
        };
        auto row = rows_->begin();
        if (row != rows_->end() && is_too_late(*row)) row = std::partition_point(row, rows_->end(), is_too_late);
        for (; row != rows_->end(); ++row) {
            const Summary& summary = row->shelf->summary();
            if (summary.steps.last < wanted.steps.first || row->latest_time_from_here < wanted.times.first) break;
            if (wanted.may_be_in(summary)) row->shelf->search(wanted, search);
        }
    }

    /// Readies the processor's cache for a lookup of `hash` at the highest step.
    void prefetch(std::uint64_t hash) const {
        if (!rows_->empty()) rows_->front().shelf->prefetch(hash);
    }

private:
    /// A shelf, with running bounds that let a search by step or time skip the history on either side.
    struct Row {
        std::shared_ptr<const Shelf> shelf;
        std::int64_t lowest_step_so_far = 0;
        std::int64_t earliest_time_so_far = 0;
        std::int64_t latest_time_from_here = 0;
    };

    std::shared_ptr<const Shelf> shelf_of(const std::vector<SharedSegment>& segments) const;

    std::shared_ptr<const std::vector<Row>> rows_; // By last step, highest first.
    std::vector<SharedSegment> recent_;
};

} // namespace cairn::segment
