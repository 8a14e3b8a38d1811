// A ring of buffers: the caller fills one while the helper thread writes the others.
#pragma once

#include "common/big_vector.hpp"
#include "common/posix.hpp"
#include "common/task.hpp"

#include <algorithm>
#include <array>

namespace cairn::file {

class WriteBehind {
public:
    /// Full buffers end on multiples of this, which lets the kernel cache the file in large pages.
    static constexpr std::size_t buffer_size = 256 << 10;

    explicit WriteBehind(const posix::File& file) {
        for (Buffer& buffer : ring_) buffer.file = &file;
        ring_.front().bytes.resize(buffer_size);
    }

    std::span<char> filling() { return ring_[filling_].bytes; }

    /// Starts writing `size` bytes of `filling`, which then is another buffer. Raises what an earlier write raised.
    void send(std::uint64_t offset, std::size_t size) {
        const std::size_t next = (filling_ + 1) % ring_.size();
        ring_[next].write.finish();
        ring_[next].bytes.resize(buffer_size);
        Buffer& full = ring_[std::exchange(filling_, next)];
        full.offset = offset;
        full.size = size;
        full.write.start(true);
        is_idle_ = false;
    }

    /// Where the first write that is still under way starts, if that is before `end`.
    std::uint64_t written_below(std::uint64_t end) const {
        for (const Buffer& buffer : ring_) end = buffer.write.pending() ? std::min(end, buffer.offset) : end;
        return end;
    }

    // As in Task, for all the writes.
    void settle() { each_write(&Task::settle); }
    void finish() {
        each_write(&Task::finish);
        is_idle_ = true;
    }
    void cancel() noexcept { each_write(&Task::cancel); }

private:
    struct Buffer {
        const posix::File* file = nullptr;
        BigVector<char> bytes;
        std::uint64_t offset = 0;
        std::size_t size = 0;
        Task write{[this] { file->write_at(offset, {bytes.data(), size}); }};
    };

    template <class Action> void each_write(Action action) {
        if (is_idle_) return;
        for (std::size_t age = 1; age < ring_.size(); ++age) (ring_[(filling_ + age) % ring_.size()].write.*action)();
    }

    std::array<Buffer, 4> ring_;
    std::size_t filling_ = 0;
    bool is_idle_ = true;
};

} // namespace cairn::file
