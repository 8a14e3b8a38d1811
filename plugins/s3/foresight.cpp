#include "s3/foresight.hpp"

namespace cairn::s3 {

using segment::SegmentName;

namespace {

// So many alike are no accident.
constexpr unsigned pattern_length = 3;
// Of one object. The format's own read-ahead has got going by then.
constexpr std::uint64_t head_start = 8 << 20;
constexpr std::uint64_t most_bytes_ahead = 2 * head_start;
constexpr unsigned most_objects_ahead = 16;

} // namespace

void Foresight::learn(const std::vector<Object>& listing) {
    const std::lock_guard lock(mutex_);
    in_write_order_.clear();
    by_last_step_.clear();
    after_last_begun_ = in_write_order_.end();
    for (const Object& object : listing) {
        const std::optional<SegmentName> name = SegmentName::parse(object.name);
        if (!name || name->state != segment::State::sealed) continue;
        in_write_order_.emplace(name->origin, Listed{object, name->summary.steps.last});
        by_last_step_[name->summary.steps.last].objects.push_back(object);
    }
}

void Foresight::note_opened(const SegmentName& name) {
    const std::lock_guard lock(mutex_);
    const auto found = by_last_step_.find(name.summary.steps.last);
    if (found == by_last_step_.end() || ++found->second.opened != pattern_length) return;
    const std::span<const Object> siblings = found->second.objects;
    const std::size_t room = cache_.budget() / 2 / RangeCache::tail_size;
    for (const Object& object : siblings.first(std::min(room, siblings.size()))) cache_.fetch_tail(object);
}

void Foresight::note_begun(const SegmentName& name, const Object& object) {
    cache_.fetch_ahead(object, 0, head_start);
    const std::lock_guard lock(mutex_);
    const auto [first, next] = in_write_order_.equal_range(name.origin);
    begun_in_order_ = std::exchange(after_last_begun_, next) == first ? begun_in_order_ + 1 : 1;
    if (begun_in_order_ < pattern_length) return;
    std::uint64_t bytes = object.size;
    unsigned count = 0;
    for (const auto& [origin, listed] : std::ranges::subrange(next, in_write_order_.end())) {
        if (bytes >= most_bytes_ahead || ++count > most_objects_ahead) return;
        cache_.fetch_ahead(listed.object, 0, head_start);
        bytes += listed.object.size;
    }
}

void Foresight::note_ending(const SegmentName& name) {
    const std::lock_guard lock(mutex_);
    const auto next = in_write_order_.find({name.origin.generation + 1, name.origin.writer});
    if (next == in_write_order_.end() || next->second.last_step != name.summary.steps.last) return;
    cache_.fetch_ahead(next->second.object, 0, head_start);
}

} // namespace cairn::s3
