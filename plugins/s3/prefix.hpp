// A prefix of a bucket, as a place for segments.
#pragma once

#include "common/segment/volume.hpp"
#include "s3/foresight.hpp"

#include <atomic>

namespace cairn::s3 {

class Prefix final : public segment::Volume {
public:
    Prefix(const ConnectionOptions& options, std::uint64_t cache_size);

    const Bucket& bucket() const { return bucket_; }
    /// No object marks a store. From here on this backend takes the prefix for one, even while it is empty.
    void count_as_store() { is_store_ = true; }
    void drop_cache() { cache_.clear(); }

    std::optional<std::vector<std::string>> list() override;
    std::shared_ptr<segment::Source> open(const segment::SegmentName& name) override;
    /// `name` may also be the sealed one, where that is foreseen.
    std::unique_ptr<segment::Draft> create(const segment::SegmentName& name) override;
    void remove(const segment::SegmentName& name) override;
    void sync() override;
    std::unique_ptr<common::Markers> markers() override;
    std::size_t open_limit() const override { return 100'000; }
    bool is_remote() const override { return true; }

private:
    std::optional<std::uint64_t> listed_size(const segment::SegmentName& name);

    Bucket bucket_;
    RangeCache cache_;
    Foresight foresight_{cache_};
    std::atomic<bool> is_store_ = false;

    std::mutex mutex_;
    std::map<std::string, std::uint64_t> sizes_;

    std::vector<std::future<void>> removals_; // Only maintenance touches these, one operation at a time.
    Workers senders_;
};

} // namespace cairn::s3
