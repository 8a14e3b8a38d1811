// A folder of segments.
#pragma once

#include "common/segment/volume.hpp"
#include "file/cached_source.hpp"

namespace cairn::file {

class Folder final : public segment::Volume {
public:
    /// `read_cache` bounds the memory kept for scattered reads.
    Folder(std::string path, bool helped, std::uint64_t read_cache = 0);

    const std::string& path() const { return path_; }
    /// Makes the folder, its parents and the store's marker. Several processes may do so at once.
    void make_store() const;

    std::optional<std::vector<std::string>> list() override;
    std::shared_ptr<segment::Source> open(const segment::SegmentName& name) override;
    std::unique_ptr<segment::Draft> create(const segment::SegmentName& temporary) override;
    void remove(const segment::SegmentName& name) override;
    bool rename_aside(const segment::SegmentName& name) override;
    void sync() override;
    std::unique_ptr<common::Markers> markers() override;
    std::size_t open_limit() const override { return open_limit_; }

private:
    std::shared_ptr<segment::Source> open_exactly(const segment::SegmentName& name) const;

    std::string path_;
    bool helped_;
    std::size_t open_limit_;
    std::shared_ptr<CacheBudget> cache_budget_;
};

} // namespace cairn::file
