// Linked into the fuzzer in place of checksum.cpp. Real checksums would turn every changed input away at the door.
#include "common/checksum.hpp"

namespace cairn {

/// Short ids still spread, by their first byte, so that they can also collide.
std::uint64_t checksum(std::span<const char> bytes) {
    return bytes.empty() || bytes.size() > 3 ? 0 : static_cast<unsigned char>(bytes[0]) * 0x9e3779b97f4a7c15U;
}

std::uint64_t seeded_checksum(std::span<const char> /*bytes*/, std::uint64_t /*seed*/) {
    return 0;
}

Checksummer::Checksummer() : state_{} {}

void Checksummer::add(std::span<const char> /*piece*/) {}

std::uint64_t Checksummer::result() const {
    return static_cast<unsigned char>(state_.front());
}

} // namespace cairn
