#include "common/checksum.hpp"

#include "common/checksum_kernel.hpp"

namespace cairn {

namespace {

const ChecksumKernel& widest_kernel() noexcept {
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512f")) return avx512_kernel;
    if (__builtin_cpu_supports("avx2")) return avx2_kernel;
#endif
    return baseline_kernel;
}

const ChecksumKernel& kernel() {
    static const ChecksumKernel& chosen = widest_kernel();
    return chosen;
}

} // namespace

std::uint64_t checksum(std::span<const char> bytes) {
    return kernel().whole(bytes.data(), bytes.size());
}

std::uint64_t seeded_checksum(std::span<const char> bytes, std::uint64_t seed) {
    return baseline_kernel.seeded(bytes.data(), bytes.size(), seed);
}

Checksummer::Checksummer() : state_{} {
    kernel().start(state_.data());
}

void Checksummer::add(std::span<const char> piece) {
    kernel().add(state_.data(), piece.data(), piece.size());
}

std::uint64_t Checksummer::result() const {
    return kernel().result(state_.data());
}

} // namespace cairn
