#include "common/segment/catalog.hpp"

#include <tuple>

namespace cairn::segment {

namespace {

std::int64_t last_step(const SharedSegment& segment) {
    return segment->summary().steps.last;
}

auto write_order(const Place& place) {
    const SegmentName& name = place.segment->name();
    const Origin origin = name.revision == 0 ? name.origin : place.segment->index().origin_at(place.offset);
    // Two files share an origin only while one is replacing the other, and then either gives the same answers.
    return std::tuple(origin, name.revision, place.offset);
}

} // namespace

bool written_before(const Place& a, const Place& b) {
    return a.segment == b.segment ? a.offset < b.offset : write_order(a) < write_order(b);
}

Catalog::Catalog(std::vector<SharedSegment> segments, const Catalog* earlier) {
    std::ranges::sort(segments, std::greater<>(),
                      [](const SharedSegment& segment) { return std::pair(last_step(segment), segment->serial()); });
    std::vector<Row> rows;
    Summary so_far;
    for (auto first = segments.begin(); first != segments.end();) {
        const auto limit = first + std::min<std::ptrdiff_t>(segments.end() - first, Router::max_segments);
        const auto end =
            std::find_if(first, limit, [&](const auto& other) { return last_step(other) != last_step(*first); });
        std::vector<SharedSegment> members(first, end);
        std::shared_ptr<const Shelf> shelf = earlier ? earlier->shelf_of(members) : nullptr;
        if (!shelf) shelf = std::make_shared<Shelf>(std::move(members));
        so_far.steps.include(shelf->summary().steps);
        so_far.times.include(shelf->summary().times);
        rows.push_back({std::move(shelf), so_far.steps.first, so_far.times.first});
        first = end;
    }
    Range times_below;
    for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
        times_below.include(row->shelf->summary().times);
        row->latest_time_from_here = times_below.last;
    }
    rows_ = std::make_shared<std::vector<Row>>(std::move(rows));
}

std::shared_ptr<const Shelf> Catalog::shelf_of(const std::vector<SharedSegment>& segments) const {
    const auto row = std::ranges::lower_bound(*rows_, last_step(segments.front()), std::greater<>(),
                                              [](const Row& other) { return other.shelf->summary().steps.last; });
    return row != rows_->end() && row->shelf->segments() == segments ? row->shelf : nullptr;
}

std::vector<SharedSegment> Catalog::segments() const {
    std::vector<SharedSegment> all = recent_;
    for (const Row& row : *rows_) all.insert(all.end(), row.shelf->segments().begin(), row.shelf->segments().end());
    return all;
}

} // namespace cairn::segment
