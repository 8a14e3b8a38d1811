// XXH3, in the widest instructions that this processor has.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace cairn {

std::uint64_t checksum(std::span<const char> bytes);

/// For short inputs: past 240 bytes a seed makes XXH3 much slower.
std::uint64_t seeded_checksum(std::span<const char> bytes, std::uint64_t seed);

/// The `checksum` of bytes that come in pieces.
class Checksummer {
public:
    Checksummer();
    void add(std::span<const char> piece);
    std::uint64_t result() const;

private:
    alignas(64) std::array<char, 576> state_; // An XXH3_state_t, kept opaque so that each kernel can have its own type.
};

} // namespace cairn
