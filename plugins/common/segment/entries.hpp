// The entries of a segment in write order, and their sorting into an index.
#pragma once

#include "common/big_vector.hpp"
#include "common/segment/name.hpp"

#include <map>
#include <vector>

namespace cairn::segment {

/// An index before it is stored or searched.
struct SortedEntries {
    std::vector<Moment> moments;
    BigVector<Entry> newest; ///< Each hash at its highest step: all that a restart reads.
    BigVector<Entry> older;
    bool has_repeats = false;
    Summary summary;
};

class EntryLog {
public:
    /// An index counts its entries in 32 bits.
    static constexpr std::size_t max_size = std::numeric_limits<std::uint32_t>::max();

    void add(std::string_view id, const Moment& moment, std::uint64_t offset, std::uint64_t frame_size);
    std::size_t size() const { return entries_.size(); }
    /// Forgets all but the first `size`.
    void truncate(std::size_t size) { entries_.resize(size); }

    /// Sorts the entries from `first` up to `end`.
    SortedEntries sort(std::size_t first, std::size_t end) const;

private:
    std::uint32_t number_of(const Moment& moment);

    BigVector<Entry> entries_; // Their moments are numbered in order of appearance.
    std::vector<Moment> moments_;
    std::map<Moment, std::uint32_t> numbers_;
    std::uint64_t reserved_ids_ = 0;
};

} // namespace cairn::segment
