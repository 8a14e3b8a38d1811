// Use nothing inline from the standard library here: the linker could pick this file's wide copy for everyone.
#include "common/checksum_kernel.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace cairn {

static_assert(sizeof(XXH3_state_t) <= 576 && alignof(XXH3_state_t) <= 64);

const ChecksumKernel CAIRN_KERNEL_NAME{
    [](const char* bytes, std::size_t size) -> std::uint64_t { return XXH3_64bits(bytes, size); },
    [](const char* bytes, std::size_t size, std::uint64_t seed) -> std::uint64_t {
        return XXH3_64bits_withSeed(bytes, size, seed);
    },
    [](void* state) { XXH3_64bits_reset(static_cast<XXH3_state_t*>(state)); },
    [](void* state, const char* bytes, std::size_t size) {
        XXH3_64bits_update(static_cast<XXH3_state_t*>(state), bytes, size);
    },
    [](const void* state) -> std::uint64_t { return XXH3_64bits_digest(static_cast<const XXH3_state_t*>(state)); }};

} // namespace cairn
