// checksum_kernel.cpp is compiled once for each instruction set, and each time defines one of these tables.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cairn {

struct ChecksumKernel {
    std::uint64_t (*whole)(const char* bytes, std::size_t size);
    std::uint64_t (*seeded)(const char* bytes, std::size_t size, std::uint64_t seed);
    void (*start)(void* state);
    void (*add)(void* state, const char* bytes, std::size_t size);
    std::uint64_t (*result)(const void* state);
};

extern const ChecksumKernel baseline_kernel;
extern const ChecksumKernel avx2_kernel;
extern const ChecksumKernel avx512_kernel;

} // namespace cairn
