// The bytes of a segment, shared by its writer and its readers. docs/file-format.md walks through them.
//
//     header | frames ... end frame | older entries, fences | newest entries, keys, fences | sections, moments | footer
//
// The structs are the stored bytes: little-endian, with no padding.
#pragma once

#include "common/checksum.hpp"

#include <cairn/plugin/winner.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <compare>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <string_view>
#include <type_traits>

namespace cairn::segment {

static_assert(std::endian::native == std::endian::little);

using kit::Moment;

inline constexpr std::uint64_t format_version = 1;
inline constexpr std::array<char, 8> magic{'c', 'a', 'i', 'r', 'n', 's', 'e', 'g'};

template <class T> std::span<const char> bytes_of(const T& value) {
    static_assert(std::has_unique_object_representations_v<T>);
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T> std::span<const char> bytes_of_all(std::span<T> values) {
    return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <class T> std::span<char> room_of_all(std::span<T> values) {
    return {reinterpret_cast<char*>(values.data()), values.size_bytes()};
}

/// REQUIRES: `bytes` holds at least a T.
template <class T> T load(std::span<const char> bytes) {
    T value;
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
}

/// Says that a sync had covered this many bytes. The header has two, written in turn, so a torn one costs nothing.
struct Mark {
    std::uint64_t synced_length;
    std::uint64_t check;

    static Mark of(std::uint64_t length, std::uint64_t seed) {
        return {length, seeded_checksum(bytes_of(length), seed)};
    }
    bool is_whole(std::uint64_t seed) const { return check == of(synced_length, seed).check; }
};

struct Header {
    std::array<char, 8> magic;
    std::uint64_t version;
    std::array<Mark, 2> marks;
};

enum class FrameKind : std::uint16_t {
    record = 0x52c1,
    commit = 0x43c1, ///< Ends an event.
    end = 0x45c1,    ///< The index follows.
};

/// All of a commit or end frame, and the start of a record frame.
struct FramePrefix {
    std::uint32_t check; ///< The low half of the head's hash.
    FrameKind kind;
    std::uint16_t id_size;
};

/// A record frame is this, the id, the payload, and then the payload's checksum XOR the head's hash.
struct RecordHead {
    FramePrefix prefix;
    std::uint64_t payload_size;
    Moment moment;
};

inline constexpr std::size_t record_overhead = sizeof(RecordHead) + sizeof(std::uint64_t);

/// Covers a frame from its kind to the end of its id. It is tied to its segment and offset, so that stale disk blocks,
/// or frames inside a payload, are never taken for ours.
inline std::uint64_t head_hash(std::span<const char> head, std::uint64_t seed, std::uint64_t offset) {
    return seeded_checksum(head.subspan(sizeof(FramePrefix::check)), seed + offset);
}

inline std::uint64_t hash_id(std::string_view id) {
    return checksum(id);
}

/// The part of an id's hash that the keys block holds.
inline std::uint32_t key_of(std::uint64_t hash) {
    return static_cast<std::uint32_t>(hash >> 32U);
}

/// Where one record is. Tables are sorted by hash, moment and offset.
struct Entry {
    std::uint64_t hash; ///< Of the id. The id itself is checked in the frame.
    std::uint64_t offset;
    std::uint32_t size;   ///< Of the frame, or the largest value if it does not fit.
    std::uint32_t moment; ///< An index into the segment's sorted moments.
};

inline std::uint32_t stored_size(std::uint64_t frame_size) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(frame_size, std::numeric_limits<std::uint32_t>::max()));
}

inline constexpr std::size_t entries_per_page = 4096 / sizeof(Entry);

/// The first key and the checksum of one page of entries.
struct Fence {
    std::uint64_t hash;
    std::uint64_t moment;
    std::uint64_t check;
};

/// A place in the write order. A process takes a generation above all that it found; `writer` is random.
struct Origin {
    std::uint64_t generation = 0;
    std::uint64_t writer = 0;

    auto operator<=>(const Origin&) const = default;
};

/// The frames from `offset` on were first written at `origin`. Only a merged segment has several sections.
struct Section {
    Origin origin;
    std::uint64_t offset;
};

/// The counts give the place of every block, and must add up to the file's size.
struct Footer {
    std::uint64_t index_offset;
    std::uint64_t older_count;
    std::uint64_t newest_count;
    std::uint64_t section_count;
    std::uint64_t moment_count;
    std::uint64_t has_repeats; ///< 1 if some id may have two records at one step.
    std::uint64_t older_fences_check;
    std::uint64_t keys_check;
    std::uint64_t newest_fences_check;
    std::uint64_t sections_check;
    std::uint64_t moments_check;
    std::uint64_t version;
    std::uint64_t check; ///< Of the fields above, seeded with the hash of the file's name.
};

static_assert(sizeof(Header) == 48 && sizeof(RecordHead) == 40 && sizeof(Entry) == 24 && sizeof(Footer) == 104);

} // namespace cairn::segment
