#include "common/segment/window.hpp"

namespace cairn::segment {

namespace {

// Copying this much costs about one system call, so a run may skip it.
constexpr std::uint64_t largest_gap = 8 << 10;
// A run is read ahead by this multiple of its length so far, which bounds the waste when it ends.
constexpr std::uint64_t growth = 4;
// With nothing to read after it, a request up to this size loses more in passing between cores than a helper gains.
constexpr std::uint64_t largest_lone_request = 2 << 20;
// How far the source is told ahead, and in what strides: enough to keep a disk's queue full.
constexpr std::uint64_t hint_distance = 16 << 20;
constexpr std::uint64_t hint_stride = 2 << 20;

} // namespace

void Window::attach(std::shared_ptr<Source> source, std::uint64_t end) {
    while (planned_ > 0) drop_front();
    hint_.cancel();
    joined_.clear();
    source_ = std::move(source);
    end_ = end;
    request_offset_ = request_end_ = run_offset_ = run_length_ = horizon_ = hint_offset_ = hint_end_ = 0;
}

void Window::aim(std::uint64_t offset, std::uint64_t size) {
    if (offset > request_offset_ && offset <= request_end_ + largest_gap) {
        ++run_length_;
    } else if (offset != request_offset_) {
        run_offset_ = offset;
        run_length_ = 0;
    }
    request_offset_ = offset;
    request_end_ = offset + size;
    horizon_ = request_end_ + (run_length_ < 2 ? 0 : growth * (offset - run_offset_));
}

std::span<const char> Window::piece(std::uint64_t offset, std::uint64_t size) {
    if (peek(offset).empty() && offset < end_ && size > 0) {
        horizon_ = std::min(std::max(horizon_, offset + size), end_);
        advance_to(offset);
    }
    const std::span<const char> at_hand = peek(offset);
    return at_hand.first(std::min<std::uint64_t>(at_hand.size(), size));
}

std::span<const char> Window::gather(std::uint64_t offset, std::size_t size) {
    // A longer request at the same place carries on, since the chunk that it began in may have gone.
    if (joined_.empty() || joined_offset_ != offset) {
        const std::span<const char> first = piece(offset, size);
        if (first.size() == size) return first;
        joined_.assign(first.begin(), first.end());
        joined_offset_ = offset;
    }
    while (joined_.size() < size) {
        const std::span<const char> more = piece(offset + joined_.size(), size - joined_.size());
        if (more.empty()) break;
        joined_.insert(joined_.end(), more.begin(), more.end());
    }
    return std::span(joined_).first(std::min(size, joined_.size()));
}

void Window::advance_to(std::uint64_t offset) {
    const auto holds_offset = [&](const Chunk& planned) { return offset - planned.offset < planned.size; };
    // A front chunk that was ready and lacks the offset came up short, and is read again.
    if (!ready_.empty()) drop_front();
    while (planned_ > 0 && !holds_offset(chunk(0))) drop_front();
    if (planned_ == 0) {
        front_ = 0;
        planned_end_ = offset;
    }
    try {
        hint_ahead(offset);
        plan_chunks();
        await_front();
    } catch (...) {
        while (planned_ > 0) drop_front();
        throw;
    }
    ready_ = {chunk(0).bytes, chunk(0).filled};
    ready_offset_ = chunk(0).offset;
    if (ready_.empty()) drop_front();
}

void Window::drop_front() {
    chunk(0).task.cancel();
    ready_ = {};
    front_ = (front_ + 1) % ring_size;
    --planned_;
}

void Window::plan_chunks() {
    const bool is_lone = horizon_ <= request_end_ && request_end_ - request_offset_ <= largest_lone_request;
    while (planned_ < (helped_ && !is_lone ? ring_size : 1) && planned_end_ < horizon_) {
        const std::uint64_t wanted = horizon_ - planned_end_;
        Chunk& next = chunk(planned_);
        next.source = source_.get();
        next.offset = planned_end_;
        // Long reads end on multiples of the chunk size, as pages and compressed blocks do.
        next.size = wanted <= chunk_size ? wanted : chunk_size - planned_end_ % chunk_size;
        BigVector<char>& memory = planned_ == 0 ? lone_bytes_ : ring_bytes_;
        memory.resize(planned_ == 0 ? chunk_size : ring_size * chunk_size);
        next.bytes = memory.data() + (planned_ == 0 ? 0 : (&next - ring_.data()) * chunk_size);
        next.task.start(planned_ > 0);
        planned_end_ += next.size;
        ++planned_;
    }
}

void Window::hint_ahead(std::uint64_t offset) {
    if (horizon_ - offset <= chunk_size || hint_.pending()) return;
    const bool continues = hint_end_ > offset && hint_end_ <= offset + hint_distance;
    const std::uint64_t from = continues ? hint_end_ : offset;
    const std::uint64_t to = std::min(horizon_, offset + hint_distance);
    if (to <= from || (continues && to - from < std::min(hint_stride, from - offset))) return;
    hint_offset_ = from;
    hint_end_ = to;
    // The first hint is given here, ahead of the read that it covers.
    hint_.start(helped_ && continues);
    if (!helped_ || !continues) hint_.finish();
}

void Window::await_front() {
    Task& front = chunk(0).task;
    // While the helper has the front chunk, this thread reads a later one.
    if (!front.run_if_untaken()) {
        for (std::size_t i = 1; i < planned_ && front.pending(); ++i) chunk(i).task.run_if_untaken();
    }
    front.finish();
}

} // namespace cairn::segment
