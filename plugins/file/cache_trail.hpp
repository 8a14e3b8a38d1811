// A restart reads the last step, so older ones would only crowd the engine's own files out of the page cache.
// As a writer adds a step, this gives back as many pages of the steps before, and the kernel reuses them at once.
#pragma once

#include "file/segment_file.hpp"

#include <fcntl.h>

#include <deque>

namespace cairn::file {

/// All that it does is a hint, and cannot fail.
class CacheTrail {
public:
    /// Tells it that a record of `step` went into `file`, which is the same file until `leave`.
    void follow(const SegmentFile& file, std::int64_t step) noexcept {
        const std::uint64_t position = file_start_ + file.sent_size();
        if (step > step_) begin_step(step, position);
        while (dropped_ + stride <= step_start_ && dropped_ + stride + kept_ <= position) drop_next(file);
    }
    void leave(const SegmentFile& file) noexcept;

private:
    static constexpr std::uint64_t stride = 2 << 20;

    struct Stretch {
        std::string path;
        std::uint64_t offset = 0;
        std::uint64_t size = 0;
    };

    void begin_step(std::int64_t step, std::uint64_t position) noexcept;
    void drop_next(const SegmentFile& file) noexcept;

    // Positions count the bytes of all this writer's files, end to end.
    std::uint64_t file_start_ = 0;
    std::uint64_t step_start_ = 0;
    std::uint64_t dropped_ = 0;
    std::uint64_t kept_ = 0; // How far the dropping lags.
    std::int64_t step_ = std::numeric_limits<std::int64_t>::min();
    std::deque<Stretch> left_; // What remains of earlier files.

    Stretch dropping_;
    Task drop_{[this] { posix::File::open(dropping_.path, O_RDONLY).forget(dropping_.offset, dropping_.size); }};
};

} // namespace cairn::file
