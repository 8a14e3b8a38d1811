// Keeps a bounded number of segments open.
#pragma once

#include "common/segment/volume.hpp"

#include <mutex>
#include <random>
#include <unordered_map>

namespace cairn::segment {

/// Any thread may call it.
class SourceCache {
public:
    /// `store` is its location, for messages.
    SourceCache(Volume& volume, std::string store) : volume_(volume), store_(std::move(store)) {}

    /// Null if the segment has gone.
    std::shared_ptr<Source> find(const SegmentName& name);
    /// Raises IOError if the segment has gone.
    std::shared_ptr<Source> get(const SegmentName& name);
    /// Closes all, which lets the space of removed files be freed.
    void clear();
    bool is_remote() const { return volume_.is_remote(); }

private:
    Volume& volume_;
    std::string store_;
    std::mutex mutex_;
    std::unordered_map<std::uint64_t, std::shared_ptr<Source>> open_;
    std::vector<std::uint64_t> keys_;
    std::minstd_rand victims_; // NOLINT(cert-msc32-c,cert-msc51-cpp): any sequence will do.
};

} // namespace cairn::segment
