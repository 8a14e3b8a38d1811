// Buffered reading of one source. A scattered request costs one exact read; a run of them is read ahead.
#pragma once

#include "common/big_vector.hpp"
#include "common/segment/volume.hpp"
#include "common/task.hpp"

#include <array>

namespace cairn::segment {

/// One thread at a time uses it. The bytes that a call returns last until the next call, other than `peek`.
class Window {
public:
    /// If `helped`, the helper thread fills chunks while the caller works through earlier ones.
    explicit Window(bool helped) : helped_(helped) {}

    /// Nothing from `end` on is read.
    void attach(std::shared_ptr<Source> source, std::uint64_t end);
    const Source& source() const { return *source_; }
    std::uint64_t end() const { return end_; }

    /// Announces a request, all of which will be taken. The pattern of these decides how far to read ahead.
    void aim(std::uint64_t offset, std::uint64_t size);

    /// The bytes at hand from `offset` on, without reading.
    std::span<const char> peek(std::uint64_t offset) const {
        const std::uint64_t skip = offset - ready_offset_;
        return skip < ready_.size() ? ready_.subspan(skip) : std::span<const char>{};
    }
    /// Some bytes from `offset` on, and at most `size`. None only at the end of the source.
    std::span<const char> piece(std::uint64_t offset, std::uint64_t size);
    /// `size` bytes in a row, or fewer at the end of the source.
    std::span<const char> take(std::uint64_t offset, std::size_t size) {
        const std::span<const char> at_hand = peek(offset);
        return at_hand.size() >= size ? at_hand.first(size) : gather(offset, size);
    }

private:
    static constexpr std::size_t chunk_size = 128 << 10;
    static constexpr std::size_t ring_size = 8;

    struct Chunk {
        Source* source = nullptr;
        std::uint64_t offset = 0;
        std::size_t size = 0;
        std::size_t filled = 0;
        char* bytes = nullptr;
        Task task{[this] { filled = source->read(offset, {bytes, size}); }};
    };

    Chunk& chunk(std::size_t position) { return ring_[(front_ + position) % ring_size]; }
    std::span<const char> gather(std::uint64_t offset, std::size_t size);
    void advance_to(std::uint64_t offset);
    void drop_front();
    void plan_chunks();
    void hint_ahead(std::uint64_t offset);
    void await_front();

    bool helped_;
    std::shared_ptr<Source> source_; // Declared before the tasks that use it.
    std::uint64_t end_ = 0;

    std::uint64_t request_offset_ = 0;
    std::uint64_t request_end_ = 0;
    std::uint64_t run_offset_ = 0;
    std::uint64_t run_length_ = 0; // In requests.
    std::uint64_t horizon_ = 0;    // How far reading is worth while.

    BigVector<char> lone_bytes_; // For a chunk with none ahead of it.
    BigVector<char> ring_bytes_;
    std::array<Chunk, ring_size> ring_;
    std::size_t front_ = 0;
    std::size_t planned_ = 0;
    std::uint64_t planned_end_ = 0;

    std::span<const char> ready_; // The front chunk, once it has been read.
    std::uint64_t ready_offset_ = 0;
    std::vector<char> joined_; // A request that crossed chunks.
    std::uint64_t joined_offset_ = 0;

    std::uint64_t hint_offset_ = 0;
    std::uint64_t hint_end_ = 0;
    Task hint_{[this] { source_->expect(hint_offset_, hint_end_ - hint_offset_); }};
};

} // namespace cairn::segment
