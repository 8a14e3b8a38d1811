// A sorted table of entries. A stored one is read a page at a time until it proves to be in demand, and then whole.
#pragma once

#include "common/big_vector.hpp"
#include "common/segment/volume.hpp"

#include <atomic>
#include <functional>
#include <mutex>

namespace cairn::segment {

using OpenSource = std::function<std::shared_ptr<Source>()>;

/// A checksummed array in a segment.
struct Block {
    std::uint64_t offset = 0;
    std::uint64_t count = 0;
    std::uint64_t check = 0;
};

/// Raises Corrupted unless all of `into` is there.
void read_exactly(Source& source, std::uint64_t offset, std::span<char> into);
/// Raises Corrupted unless `bytes`, read from `offset`, have the checksum `check`.
void check_block(const Source& source, std::uint64_t offset, std::span<const char> bytes, std::uint64_t check);

template <class T> std::vector<T> read_block(Source& source, const Block& block) {
    std::vector<T> values(block.count);
    read_exactly(source, block.offset, room_of_all(std::span(values)));
    check_block(source, block.offset, bytes_of_all(std::span(values)), block.check);
    return values;
}

inline std::uint64_t pages_for(std::uint64_t entries) {
    return (entries + entries_per_page - 1) / entries_per_page;
}

std::vector<Fence> make_fences(std::span<const Entry> entries);

/// Moments by their index, from `first` up to but not including `end`.
struct MomentSpan {
    std::uint32_t first;
    std::uint32_t end;
};

/// Any thread may call it.
class Table {
public:
    explicit Table(BigVector<Entry> sorted);
    /// `fences` may be empty, to be read from `fence_block` when needed.
    Table(OpenSource open, std::uint64_t offset, std::uint64_t count, Block fence_block, std::vector<Fence> fences);

    std::uint64_t size() const { return count_; }

    /// The entries of a hash at some moments. They may lie in `scratch`.
    std::span<const Entry> find(std::uint64_t hash, MomentSpan moments, std::vector<Entry>& scratch) const;
    /// A lookup misses the processor's cache twice in a row. This starts on the second miss of the next lookup, and
    /// on the first of the one after it.
    void prefetch(std::uint64_t next_hash, std::uint64_t later_hash) const;
    /// REQUIRES: it was made from entries.
    std::span<const Entry> entries() const { return entries_; }
    /// Reads every page, and raises Corrupted at the first bad one.
    void verify() const;

private:
    const std::vector<Fence>& fences() const;
    void read_pages(std::size_t first, std::size_t end, std::span<Entry> into) const;
    std::span<const Entry> pages_of(std::uint64_t hash, MomentSpan moments, std::vector<Entry>& scratch) const;
    void load() const;
    void adopt(BigVector<Entry> sorted) const;

    OpenSource open_;
    std::uint64_t offset_ = 0;
    std::uint64_t count_;
    Block fence_block_;

    mutable std::mutex mutex_;
    mutable std::vector<Fence> fences_;
    mutable std::atomic<std::uint64_t> hits_ = 0;

    mutable std::atomic<bool> loaded_ = false;
    mutable BigVector<Entry> entries_;
    mutable BigVector<std::uint32_t> bucket_starts_; // By the top bits of the hash.
    mutable unsigned bucket_shift_ = 0;
};

} // namespace cairn::segment
