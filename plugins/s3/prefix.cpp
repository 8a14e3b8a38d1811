#include "s3/prefix.hpp"

#include "common/segment/survey.hpp"
#include "s3/object_draft.hpp"

namespace cairn::s3 {

using segment::SegmentName;

namespace {

constexpr std::size_t sends_at_once = 8;
// A lookup that has opened this many siblings is going through them all.
constexpr unsigned opens_before_fetching_siblings = 3;

/// The format's own read-ahead starts anew in each segment, and slowly. Each step of that would cost a round trip, so
/// this also fetches the start of an object that is about to be read through.
class ObjectSource final : public segment::Source {
public:
    /// `sequel` is what the same process stored next, at the same step.
    ObjectSource(const Bucket& bucket, RangeCache& cache, Object object, std::optional<Object> sequel)
        : bucket_(bucket), cache_(cache), object_(std::move(object)), sequel_(std::move(sequel)) {}

    std::string location() const override { return bucket_.location(object_.name); }
    std::uint64_t size() override { return object_.size; }

    std::size_t read(std::uint64_t offset, std::span<char> into) override {
        if (offset >= object_.size) return 0;
        into = into.first(std::min<std::uint64_t>(into.size(), object_.size - offset));
        if (offset < first_records && ++reads_at_start_ == reads_that_begin_a_run) {
            cache_.fetch_ahead(object_, 0, head_start);
        }
        cache_.read(object_, offset, into);
        return into.size();
    }

    void expect(std::uint64_t offset, std::uint64_t size) override {
        cache_.fetch_ahead(object_, offset, size);
        const bool is_read_through = (expected_ += size) > object_.size - object_.size / 8;
        if (sequel_ && is_read_through && !sequel_is_ordered_.exchange(true)) {
            cache_.fetch_ahead(*sequel_, 0, head_start);
        }
    }

private:
    static constexpr std::uint64_t first_records = 16 << 10;
    static constexpr std::uint64_t reads_that_begin_a_run = 3;
    static constexpr std::uint64_t head_start = 8 << 20;

    const Bucket& bucket_;
    RangeCache& cache_;
    Object object_;
    std::optional<Object> sequel_;
    std::atomic<std::uint64_t> reads_at_start_ = 0;
    std::atomic<std::uint64_t> expected_ = 0;
    std::atomic<bool> sequel_is_ordered_ = false;
};

class BucketMarkers final : public common::Markers {
public:
    explicit BucketMarkers(const Bucket& bucket) : bucket_(bucket) {}

    void put(const std::string& name) override { bucket_.put(name, {}); }
    bool has(const std::string& name) override { return bucket_.size_of(name).has_value(); }
    void remove(const std::string& name) override { bucket_.remove(name); }
    void sync() override {}

private:
    const Bucket& bucket_;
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
            by_last_step_[name->summary.steps.last].objects.emplace(name->origin, object);
        }
    }
    return names;
}

std::shared_ptr<segment::Source> Prefix::open(const SegmentName& name) {
    std::optional<std::uint64_t> size = listed_size(name);
    if (!size) size = bucket_.size_of(name.text());
    if (!size) return nullptr;
    return std::make_shared<ObjectSource>(bucket_, cache_, Object{name.text(), *size}, sequel_of(name));
}

std::optional<Object> Prefix::sequel_of(const SegmentName& name) {
    const std::lock_guard lock(mutex_);
    const auto& siblings = by_last_step_[name.summary.steps.last].objects;
    const auto next = siblings.find({name.origin.generation + 1, name.origin.writer});
    return next == siblings.end() ? std::nullopt : std::optional(next->second);
}

/// Also starts fetching the tails of its siblings, side by side, once they seem to be wanted.
std::optional<std::uint64_t> Prefix::listed_size(const SegmentName& name) {
    const std::lock_guard lock(mutex_);
    const auto listed = sizes_.find(name.text());
    if (listed == sizes_.end()) return std::nullopt;
    Siblings& siblings = by_last_step_[name.summary.steps.last];
    if (++siblings.opened == opens_before_fetching_siblings) {
        std::size_t room = cache_.budget() / 2 / RangeCache::tail_size;
        for (auto next = siblings.objects.begin(); next != siblings.objects.end() && room > 0; ++next, --room) {
            cache_.fetch_tail(next->second);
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

std::unique_ptr<common::Markers> Prefix::markers() {
    return std::make_unique<BucketMarkers>(bucket_);
}

} // namespace cairn::s3
