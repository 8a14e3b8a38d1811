// The records that turn a step into a snapshot. All carry its step, time and epoch. In the order written:
//
//   cairn::run          rank 0, before a run's first save, so that no later run can take the same epoch
//   cairn::ids:R        rank R, first in its event: the ids that follow, which tells ours from anyone else's
//   cairn::manifest:R   rank R, last in its event
//   cairn::complete     rank 0, once every rank's event is durable, which tells a lost file from a killed save
#pragma once

#include <cairn/record.hpp>
#include <cairn/snapshot/ranks.hpp>

#include <charconv>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cairn::manifest {

inline constexpr std::string_view run_id = "cairn::run";
inline constexpr std::string_view roster_prefix = "cairn::ids:";
inline constexpr std::string_view manifest_prefix = "cairn::manifest:";
inline constexpr std::string_view completion_id = "cairn::complete";
inline constexpr std::uint64_t format_version = 1;

inline std::string id_of(int rank) {
    return std::string(manifest_prefix) + std::to_string(rank);
}

inline std::string roster_id_of(int rank) {
    return std::string(roster_prefix) + std::to_string(rank);
}

/// Whether a record says that others are there. A copy writes these last, and only if it is so.
inline bool vouches(std::string_view id) {
    return id.starts_with(manifest_prefix) || id == completion_id;
}

inline bool is_bookkeeping(std::string_view id) {
    return id.starts_with(reserved_id_prefix) && (vouches(id) || id.starts_with(roster_prefix) || id == run_id);
}

/// The payload of all but a roster, as one line: `format=1 rank=2 ranks=4 records=5000 bytes=640000`.
struct Manifest {
    int rank = 0;
    int ranks = 1;
    std::uint64_t records = 0; ///< Of participants, as are the bytes.
    std::uint64_t bytes = 0;

    bool operator==(const Manifest&) const = default;
};

inline std::string encode(const Manifest& manifest) {
    return "format=" + std::to_string(format_version) + " rank=" + std::to_string(manifest.rank) +
           " ranks=" + std::to_string(manifest.ranks) + " records=" + std::to_string(manifest.records) +
           " bytes=" + std::to_string(manifest.bytes) + "\n";
}

/// Corrupted unless `encode` could have made these bytes; IOError for another version of the format.
inline Result<Manifest> decode(std::span<const char> payload) {
    std::string_view rest(payload.data(), payload.size());
    const auto field = [&](std::string_view label, auto& value) {
        if (!rest.starts_with(label)) return false;
        const auto [end, problem] = std::from_chars(rest.data() + label.size(), rest.data() + rest.size(), value);
        rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
        return problem == std::errc{};
    };
    std::uint64_t version = 0;
    if (field("format=", version) && version > format_version) {
        return io_error("it has format " + std::to_string(version) + ", which needs a newer cairn");
    }
    Manifest read;
    const bool whole = version == format_version && field(" rank=", read.rank) && field(" ranks=", read.ranks) &&
                       field(" records=", read.records) && field(" bytes=", read.bytes) && rest == "\n";
    if (!whole || read.rank < 0 || read.rank >= read.ranks || read.ranks > max_ranks) {
        return corrupted("it is not a valid manifest");
    }
    return read;
}

/// A roster is ids back to back, each after its length in two bytes, low byte first.
inline void add_to_roster(std::string& roster, std::string_view id) {
    roster += {static_cast<char>(id.size() & 0xffU), static_cast<char>(id.size() >> 8U)};
    roster += id;
}

/// The ids point into `payload`.
inline Result<std::vector<std::string_view>> decode_roster(std::span<const char> payload) {
    std::vector<std::string_view> ids;
    for (std::string_view rest(payload.data(), payload.size()); !rest.empty();) {
        const auto byte = [&](std::size_t at) { return std::size_t{static_cast<unsigned char>(rest[at])}; };
        const std::size_t length = rest.size() < 2 ? 0 : byte(0) | byte(1) << 8U;
        if (rest.size() < 2 + length) return corrupted("its list of ids is cut short");
        ids.push_back(rest.substr(2, length));
        rest.remove_prefix(2 + length);
    }
    return ids;
}

} // namespace cairn::manifest
