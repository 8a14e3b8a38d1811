// What a backend promises beyond the contract that all of them keep.
#pragma once

#include <cairn/abi.h>

#include <array>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>

namespace cairn {

/// abi.h states what each one promises. The conformance runner checks those that a plugin declares.
enum class Capability : std::uint32_t {
    persistent = CAIRN_PERSISTENT,
    atomic = CAIRN_ATOMIC,
    relaxed_survives_kill = CAIRN_RELAXED_SURVIVES_KILL,
    checksummed = CAIRN_CHECKSUMMED,
    snapshot_readers = CAIRN_SNAPSHOT_READERS,
    multi_process = CAIRN_MULTI_PROCESS,
};

/// The optional operations of RecordBackend.
enum class Extension : std::uint32_t {
    list = CAIRN_HAS_LIST,
    exists = CAIRN_HAS_EXISTS,
    refresh = CAIRN_HAS_REFRESH,
    verify = CAIRN_HAS_VERIFY,
    erase = CAIRN_HAS_ERASE,
    compact = CAIRN_HAS_COMPACT,
    repair = CAIRN_HAS_REPAIR,
};

/// In the order of their bits.
inline constexpr std::array capability_names{"persistent",  "atomic",           "relaxed_survives_kill",
                                             "checksummed", "snapshot_readers", "multi_process"};
inline constexpr std::array extension_names{"list", "exists", "refresh", "verify", "erase", "compact", "repair"};

template <class Flag> struct FlagSet {
    std::uint32_t bits = 0;

    constexpr FlagSet() = default;
    constexpr explicit FlagSet(std::uint32_t raw) : bits(raw) {}
    constexpr FlagSet(std::initializer_list<Flag> flags) {
        for (const Flag flag : flags) set(flag, true);
    }

    constexpr bool has(Flag flag) const { return (bits & static_cast<std::uint32_t>(flag)) != 0; }
    constexpr void set(Flag flag, bool on) {
        bits = on ? bits | static_cast<std::uint32_t>(flag) : bits & ~static_cast<std::uint32_t>(flag);
    }
};

using Capabilities = FlagSet<Capability>;
using Extensions = FlagSet<Extension>;

/// Facts about one open backend.
struct BackendTraits {
    std::string location; ///< Where the store is, resolved, for messages. Never a secret.
    Capabilities capabilities = {};
    Extensions extensions = {};
    std::uint64_t max_payload = std::numeric_limits<std::uint64_t>::max();
};

} // namespace cairn
