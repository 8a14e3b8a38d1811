#include "file/cache_trail.hpp"

namespace cairn::file {

void CacheTrail::leave(const SegmentFile& file) noexcept {
    dropped_ = std::min(dropped_, file_start_ + file.sent_size());
    const std::uint64_t offset = dropped_ - std::min(dropped_, file_start_);
    // A file too small to be worth an open stays cached.
    if (offset == 0 && file.sent_size() < stride) return;
    guarded([&] {
        if (offset < file.sent_size()) left_.push_back({file.path(), offset, file.sent_size() - offset});
        file_start_ += file.sent_size();
    });
}

void CacheTrail::begin_step(std::int64_t step, std::uint64_t position) noexcept {
    // Far enough behind for write-back to have finished.
    constexpr std::uint64_t least_kept = 32 << 20;
    kept_ = std::max(least_kept, position - std::min(position, step_start_));
    step_start_ = position;
    step_ = step;
}

void CacheTrail::drop_next(const SegmentFile& file) noexcept {
    const bool is_left = !left_.empty();
    const std::uint64_t offset = is_left ? left_.front().offset : dropped_ - file_start_;
    const std::uint64_t size = is_left ? std::min(stride, left_.front().size) : stride;
    drop_.settle();
    guarded([&] {
        dropping_ = {is_left ? left_.front().path : file.path(), offset, size};
        drop_.start_or_run(file.uses_helper());
    });
    dropped_ += size;
    if (!is_left) return;
    left_.front().offset += size;
    if ((left_.front().size -= size) == 0) left_.pop_front();
}

} // namespace cairn::file
