#include "s3/prefix.hpp"

#include "common/segment/survey.hpp"
#include "s3/object_draft.hpp"

namespace cairn::s3 {

using segment::SegmentName;

namespace {

constexpr std::size_t sends_at_once = 8;
// A lookup that has opened this many siblings is going through them all.
constexpr unsigned opens_before_fetching_siblings = 3;

class ObjectSource final : public segment::Source {
public:
    ObjectSource(const Bucket& bucket, RangeCache& cache, Object object)
        : bucket_(bucket), cache_(cache), object_(std::move(object)) {}

    std::string location() const override { return bucket_.location(object_.name); }
    std::uint64_t size() override { return object_.size; }

    std::size_t read(std::uint64_t offset, std::span<char> into) override {
        if (offset >= object_.size) return 0;
        into = into.first(std::min<std::uint64_t>(into.size(), object_.size - offset));
        cache_.read(object_, offset, into);
        return into.size();
    }

    void expect(std::uint64_t offset, std::uint64_t size) override { cache_.fetch_ahead(object_, offset, size); }

private:
    const Bucket& bucket_;
    RangeCache& cache_;
    Object object_;
};

} // namespace

Prefix::Prefix(const ConnectionOptions& options, std::uint64_t cache_size)
    : bucket_(options), cache_(bucket_, cache_size), senders_(sends_at_once) {}

std::optional<std::vector<std::string>> Prefix::list() {
    const std::vector<Object> objects = bucket_.list();
    std::vector<std::string> names;
    // What `repair` has set aside may be all that is left.
    const auto is_set_aside = [](const Object& object) { return object.name.ends_with(".cairn.damaged"); };
    if (is_store_ || std::ranges::any_of(objects, is_set_aside)) names.push_back(segment::marker_name());

    cache_.clear();
    const std::lock_guard lock(mutex_);
    sizes_.clear();
    by_last_step_.clear();
    for (const Object& object : objects) {
        names.push_back(object.name);
        sizes_[object.name] = object.size;
        const std::optional<SegmentName> name = SegmentName::parse(object.name);
        if (name && name->state == segment::State::sealed) {
            by_last_step_[name->summary.steps.last].objects.push_back(object);
        }
    }
    return names;
}

std::shared_ptr<segment::Source> Prefix::open(const SegmentName& name) {
    std::optional<std::uint64_t> size = listed_size(name);
    if (!size) size = bucket_.size_of(name.text());
    return size ? std::make_shared<ObjectSource>(bucket_, cache_, Object{name.text(), *size}) : nullptr;
}

/// Also starts fetching the tails of its siblings, side by side, once they seem to be wanted.
std::optional<std::uint64_t> Prefix::listed_size(const SegmentName& name) {
    const std::lock_guard lock(mutex_);
    const auto listed = sizes_.find(name.text());
    if (listed == sizes_.end()) return std::nullopt;
    Siblings& siblings = by_last_step_[name.summary.steps.last];
    if (++siblings.opened == opens_before_fetching_siblings) {
        const std::size_t room = cache_.budget() / 2 / RangeCache::tail_size;
        for (const Object& object : std::span(siblings.objects).first(std::min(room, siblings.objects.size()))) {
            cache_.fetch_tail(object);
        }
    }
    return listed->second;
}

std::unique_ptr<segment::Draft> Prefix::create(const SegmentName& name) {
    return std::make_unique<ObjectDraft>(bucket_, senders_, name);
}

void Prefix::remove(const SegmentName& name) {
    count_as_store();
    // A few at a time, so that a failure is noticed before many more have to time out.
    if (removals_.size() == sends_at_once) sync();
    removals_.push_back(senders_.submit([this, text = name.text()] { bucket_.remove(text); }));
}

void Prefix::sync() {
    std::vector<std::future<void>> removals = std::exchange(removals_, {});
    for (const auto& removal : removals) removal.wait();
    for (auto& removal : removals) removal.get();
}

} // namespace cairn::s3
