// Walks the records of one file.
#pragma once

#include "common/posix.hpp"
#include "ngsr/flaw.hpp"

#include <vector>

namespace cairn::ngsr {

class Scanner {
public:
    /// Covers the bytes from `start`, where a record begins, up to `end`.
    Scanner(const posix::File& file, std::uint64_t start, std::uint64_t end) : file_(file), next_(start), end_(end) {}

    /// Moves to the next whole record. False at the end, and at a flaw.
    bool next();

    /// Without its payload, and valid until the next call.
    const StoredRecord& record() const { return record_; }
    std::uint64_t offset() const { return offset_; }
    /// Where the whole records seen so far end.
    std::uint64_t whole_end() const { return next_; }
    const std::optional<Flaw>& flaw() const { return flaw_; }

    /// Calls `take(id)` once for each later record that has already been read in. They are unchecked: only for hints.
    template <class Take> void look_ahead(const Take& take) {
        const std::uint64_t window_end = window_start_ + window_.size();
        for (ahead_ = std::max(ahead_, next_); ahead_ + header_size <= window_end;) {
            const char* bytes = &window_[ahead_ - window_start_];
            const Header header = Header::decode(bytes);
            if (header.payload_size > max_payload || ahead_ + header.record_size() > window_end) return;
            take(std::string_view(bytes + header_size, header.id_size));
            ahead_ += header.record_size();
        }
    }

    /// Calls `take(bytes)` with each piece of a range of the file.
    template <class Take> void read(std::uint64_t from, std::uint64_t to, const Take& take) {
        while (from < to) {
            const std::string_view piece = bytes_at(from, std::min<std::uint64_t>(to - from, window_size));
            take(piece);
            from += piece.size();
        }
    }

private:
    static constexpr std::size_t window_size = std::size_t{256} << 10U;

    std::string_view bytes_at(std::uint64_t offset, std::size_t size);
    bool stop(const std::string& why);
    bool stop_at_tear(std::size_t header_and_id);
    bool has_a_later_header();

    const posix::File& file_;
    std::uint64_t offset_ = 0;
    std::uint64_t next_;
    std::uint64_t end_;
    std::uint64_t ahead_ = 0;
    StoredRecord record_;
    std::optional<Flaw> flaw_;
    std::vector<char> window_;
    std::uint64_t window_start_ = 0;
};

} // namespace cairn::ngsr
