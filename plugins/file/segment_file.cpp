#include "file/segment_file.hpp"

#include <cairn/text.hpp>

#include <fcntl.h>

namespace cairn::file {

using segment::SegmentName;
using segment::State;

namespace {

constexpr std::size_t buffer_size = WriteBehind::buffer_size;
// Write-back starts this often, so that a sync finds little left to wait for.
constexpr std::uint64_t writeback_stride = 2 << 20;
// A run of this many small commits with no sync is taken to go on, and the file is padded with zeros ahead of it.
constexpr unsigned fewest_commits_to_pad = 16;
constexpr std::uint64_t least_padding_stride = 32 << 10;
// After such a run, an event or an index up to this size is still written without the helper.
constexpr std::uint64_t largest_unhelped_event = 32 << 20;

} // namespace

SegmentFile::SegmentFile(std::string folder, const SegmentName& temporary, bool helped)
    : folder_(std::move(folder)), name_(temporary), helped_(helped),
      file_(posix::File::open(folder_ + '/' + name_.text(), O_WRONLY | O_CREAT | O_EXCL)) {
    open_buffer();
}

SegmentFile::~SegmentFile() {
    buffers_.cancel();
    if (kept_size_ == 0 && !published_ && !is_inherited()) guarded([&] { posix::remove_file(file_.path()); });
}

void SegmentFile::overflow(std::span<const char> bytes) {
    if (bytes.size() >= room_.size() + buffer_size) {
        // A large payload goes straight from the caller's memory, all but its ragged end.
        const std::size_t direct = bytes.size() - (bytes.size() - room_.size()) % buffer_size;
        write_now(bytes.first(direct));
        bytes = bytes.subspan(direct);
    } else {
        std::copy_n(bytes.begin(), room_.size(), room_.begin());
        bytes = bytes.subspan(room_.size());
        room_ = room_.last(0);
        send_buffer();
    }
    append(bytes);
}

void SegmentFile::flush() {
    const std::uint64_t end = sent_size_ + buffered();
    small_commits_ = end - kept_size_ < buffer_size / 2 ? small_commits_ + 1 : 0;
    if (small_commits_ < fewest_commits_to_pad || end <= padded_size_ || name_.codec != segment::Codec::none) {
        return write_now({});
    }
    // The commits that follow then land in one large cached page, and not each at the end of a growing file.
    const std::uint64_t stride = std::clamp(std::bit_ceil(8 * (end - kept_size_)), least_padding_stride, buffer_size);
    const std::span<char> padding = room_.first(stride - end % stride);
    std::ranges::fill(padding, '\0');
    padded_size_ = end + padding.size();
    write_now({}, padding.size());
}

void SegmentFile::send_buffer() {
    if (!uses_helper() || sync_failed_) return write_now({});
    touched_since_keep_ = true;
    const std::size_t size = buffered();
    buffers_.send(sent_size_, size);
    sent_size_ += size;
    open_buffer();
    start_writeback(buffers_.written_below(sent_size_));
}

void SegmentFile::write_now(std::span<const char> more, std::size_t padding) {
    refuse_after_failed_sync();
    buffers_.finish();
    touched_since_keep_ = true;
    start_writeback(sent_size_);
    const std::span<const char> bytes = buffers_.filling().first(buffered() + padding);
    const std::uint64_t offset = std::exchange(sent_size_, sent_size_ + buffered() + more.size());
    open_buffer();
    // Last, so that it is a tail call: after a system call the processor mispredicts every return.
    file_.write_at(offset, bytes, more);
}

void SegmentFile::open_buffer() {
    room_ = buffers_.filling().first(buffer_size - sent_size_ % buffer_size);
}

void SegmentFile::start_writeback(std::uint64_t written) {
    if (written < writeback_end_ + writeback_stride || writeback_.pending()) return;
    writeback_offset_ = std::exchange(writeback_end_, written / writeback_stride * writeback_stride);
    writeback_.start_or_run(uses_helper());
}

/// Between small commits a helper gains little, and a process with one thread makes cheaper system calls.
bool SegmentFile::uses_helper() const {
    return helped_ && (small_commits_ < fewest_commits_to_pad || sent_size_ > kept_size_ + largest_unhelped_event);
}

void SegmentFile::keep() {
    kept_size_ = sent_size_;
    touched_since_keep_ = false;
}

bool SegmentFile::rewind() {
    buffers_.cancel();
    sent_size_ = kept_size_;
    durable_size_ = std::min(durable_size_, kept_size_);
    open_buffer();
    if (!touched_since_keep_) return true;
    file_.truncate(kept_size_);
    padded_size_ = 0;
    return false;
}

void SegmentFile::reveal() {
    if (name_.state == State::temporary) rename(name_.in_state(State::open));
}

void SegmentFile::refuse_after_failed_sync() const {
    if (!sync_failed_) return;
    fail(io_error("sync " + printable(file_.path()) + ": an earlier sync failed, so its commits may be lost"));
}

template <class Steps> void SegmentFile::sync_once(const Steps& steps) {
    refuse_after_failed_sync();
    sync_failed_ = true;
    writeback_.cancel();
    small_commits_ = 0;
    file_.sync();
    steps();
    sync_failed_ = false;
}

void SegmentFile::sync() {
    const std::uint64_t flushed = buffers_.written_below(sent_size_);
    sync_once([&] {
        if (name_.state >= State::synced) return;
        rename(name_.in_state(State::synced));
        posix::sync_folder(folder_);
    });
    durable_size_ = flushed;
}

void SegmentFile::mark(std::uint64_t length) noexcept {
    unwritten_mark_ = length;
    // The data is safe without it. The next mark, or the seal, writes this slot again.
    guarded([&] { write_mark(); });
}

void SegmentFile::write_mark() {
    if (!unwritten_mark_) return;
    file_.write_at(offsetof(segment::Header, marks) + next_mark_ * sizeof(segment::Mark),
                   segment::bytes_of(segment::Mark::of(*unwritten_mark_, name_.seed())));
    unwritten_mark_.reset();
    next_mark_ = 1 - next_mark_;
}

std::uint64_t SegmentFile::publish(const SegmentName& sealed) {
    write_now({});
    if (padded_size_ > sent_size_) file_.truncate(sent_size_);
    write_mark();
    sync_once([&] {
        file_.close();
        rename(sealed);
        published_ = true;
        posix::sync_folder(folder_);
    });
    return durable_size_ = sent_size_;
}

void SegmentFile::rename(const SegmentName& name) {
    buffers_.settle(); // A write that fails reads the path.
    file_.rename_to(folder_ + '/' + name.text());
    name_ = name;
}

} // namespace cairn::file
