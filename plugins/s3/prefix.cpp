#include "s3/prefix.hpp"

#include "common/segment/survey.hpp"
#include "s3/object_draft.hpp"

namespace cairn::s3 {

using segment::SegmentName;

namespace {

constexpr std::size_t sends_at_once = 8;

class ObjectSource final : public segment::Source {
public:
    ObjectSource(const Bucket& bucket, RangeCache& cache, Foresight& foresight, const SegmentName& name,
                 std::uint64_t size)
        : bucket_(bucket), cache_(cache), foresight_(foresight), name_(name), object_{name.text(), size} {}

    std::string location() const override { return bucket_.location(object_.name); }
    std::uint64_t size() override { return object_.size; }

    std::size_t read(std::uint64_t offset, std::span<char> into) override {
        if (offset >= object_.size) return 0;
        into = into.first(std::min<std::uint64_t>(into.size(), object_.size - offset));
        if (offset < first_records && ++reads_at_start_ == reads_that_begin_a_run)
            foresight_.note_begun(name_, object_);
        cache_.read(object_, offset, into);
        return into.size();
    }

    void expect(std::uint64_t offset, std::uint64_t size) override {
        cache_.fetch_ahead(object_, offset, size);
        const std::uint64_t nearly_all = object_.size - object_.size / 8;
        const std::uint64_t before = expected_.fetch_add(size);
        if (before < nearly_all && before + size >= nearly_all) foresight_.note_ending(name_);
    }

private:
    static constexpr std::uint64_t first_records = 16 << 10;
    static constexpr std::uint64_t reads_that_begin_a_run = 3;

    const Bucket& bucket_;
    RangeCache& cache_;
    Foresight& foresight_;
    SegmentName name_;
    Object object_;
    std::atomic<std::uint64_t> reads_at_start_ = 0;
    std::atomic<std::uint64_t> expected_ = 0;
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
    foresight_.learn(objects);
    const std::lock_guard lock(mutex_);
    sizes_.clear();
    for (const Object& object : objects) {
        names.push_back(object.name);
        sizes_[object.name] = object.size;
    }
    return names;
}

std::shared_ptr<segment::Source> Prefix::open(const SegmentName& name) {
    std::optional<std::uint64_t> size = listed_size(name);
    if (size) foresight_.note_opened(name);
    else size = bucket_.size_of(name.text());
    return size ? std::make_shared<ObjectSource>(bucket_, cache_, foresight_, name, *size) : nullptr;
}

std::optional<std::uint64_t> Prefix::listed_size(const SegmentName& name) {
    const std::lock_guard lock(mutex_);
    const auto listed = sizes_.find(name.text());
    return listed == sizes_.end() ? std::nullopt : std::optional(listed->second);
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
