// The file of a segment that is being written: its buffers, its syncs and its changing name.
#pragma once

#include "common/segment/volume.hpp"
#include "common/threads.hpp"
#include "file/write_behind.hpp"

namespace cairn::file {

class SegmentFile final : public segment::Draft {
public:
    /// Creates it. If `helped`, the helper thread writes full buffers and starts write-back.
    SegmentFile(std::string folder, const segment::SegmentName& temporary, bool helped);
    /// Removes the file if it was neither kept nor published.
    ~SegmentFile() override;
    SegmentFile(const SegmentFile&) = delete;
    SegmentFile& operator=(const SegmentFile&) = delete;

    void flush() override;
    void keep() override;
    bool rewind() override;
    std::uint64_t publish(const segment::SegmentName& sealed) override;

    /// Lets readers see the file, if they do not yet.
    void reveal();
    /// Makes all that was flushed durable, under a name that readers see. After it has failed once it always fails.
    void sync();
    /// Tells readers that damage below `length` is no mere power cut. REQUIRES: that much was synced and kept.
    void mark(std::uint64_t length) noexcept;

    const std::string& path() const { return file_.path(); }
    /// All but what the buffer holds.
    std::uint64_t sent_size() const { return sent_size_; }
    bool uses_helper() const;
    /// Whether a power cut could still lose something that was kept.
    bool is_durable() const { return durable_size_ >= kept_size_; }
    bool sync_has_failed() const { return sync_failed_; }
    /// True in the child of a fork, which must not touch the file.
    bool is_inherited() const { return process_.is_another(); }

private:
    void overflow(std::span<const char> bytes) override;
    std::size_t buffered() { return room_.data() - buffers_.filling().data(); }
    void send_buffer();
    void write_now(std::span<const char> more, std::size_t padding = 0);
    void open_buffer();
    void start_writeback(std::uint64_t written);
    void refuse_after_failed_sync() const;
    template <class Steps> void sync_once(const Steps& steps);
    void rename(const segment::SegmentName& name);
    void write_mark();

    std::string folder_;
    segment::SegmentName name_;
    bool helped_;
    OwningProcess process_;
    posix::File file_;
    WriteBehind buffers_{file_};

    std::uint64_t sent_size_ = 0; // Where the filling buffer starts.
    std::uint64_t kept_size_ = 0;
    std::uint64_t durable_size_ = 0;
    std::uint64_t padded_size_ = 0;
    unsigned small_commits_ = 0;
    bool touched_since_keep_ = false;
    bool sync_failed_ = false;
    bool published_ = false;

    std::size_t next_mark_ = 0;
    std::optional<std::uint64_t> unwritten_mark_;

    std::uint64_t writeback_offset_ = 0;
    std::uint64_t writeback_end_ = 0;
    Task writeback_{[this] { file_.start_writeback(writeback_offset_, writeback_end_ - writeback_offset_); }};
};

} // namespace cairn::file
