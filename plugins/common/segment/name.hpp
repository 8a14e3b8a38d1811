// A segment's file name, which tells its state and spares most opens.
#pragma once

#include "common/segment/format.hpp"

#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace cairn::segment {

enum class Codec { none, zstd, lz4 };

/// REQUIRES: `name` is "none", "zstd" or "lz4".
Codec codec_named(std::string_view name);

enum class State {
    temporary, ///< It has no commit yet, and readers ignore it.
    open,      ///< It has commits, and no index.
    synced,    ///< As open, and its header is known to be on disk.
    sealed,    ///< It has its index, and never changes.
};

struct Range {
    std::int64_t first = std::numeric_limits<std::int64_t>::max();
    std::int64_t last = std::numeric_limits<std::int64_t>::min();

    static constexpr Range all() { return {Range{}.last, Range{}.first}; }
    bool overlaps(const Range& other) const { return first <= other.last && other.first <= last; }
    bool contains(std::int64_t value) const { return first <= value && value <= last; }
    void include(const Range& other) { *this = {std::min(first, other.first), std::max(last, other.last)}; }
};

/// What a segment may hold.
struct Summary {
    Range steps;
    Range times;
    std::uint64_t reserved_ids = 0; ///< A Bloom filter, so that finding one rank's manifests opens no other's files.

    static constexpr Summary anything() { return {Range::all(), Range::all(), ~std::uint64_t{0}}; }
};

/// The bits that an id sets in `Summary::reserved_ids`: none, unless it is reserved.
std::uint64_t reserved_bits(std::string_view id, std::uint64_t hash);

struct SegmentName {
    Origin origin;              ///< For a replacement, the latest of its sections.
    std::uint64_t revision = 0; ///< 0, or random for a replacement made by erase, compact or repair.
    Codec codec = Codec::none;
    State state = State::temporary;
    Summary summary = {};      ///< Only when sealed.
    bool is_set_aside = false; ///< By `repair`. Such a name is not parsed, so the store no longer reads the file.

    /// Nothing for a file that is not ours.
    static std::optional<SegmentName> parse(std::string_view text);
    std::string text() const;

    /// Identifies the file under all its names, and seeds its checksums.
    std::uint64_t seed() const;
    SegmentName in_state(State other) const { return {origin, revision, codec, other, summary}; }
    SegmentName set_aside() const { return {origin, revision, codec, state, summary, true}; }
};

/// Never 0.
std::uint64_t random_word();

} // namespace cairn::segment
