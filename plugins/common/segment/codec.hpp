// Compressing one block.
#pragma once

#include "common/segment/name.hpp"

namespace cairn::segment {

/// The size of the result, or 0 if it does not fit in `into`.
std::size_t compress(Codec codec, std::span<const char> plain, std::span<char> into);

/// False unless `packed` unpacks to exactly the size of `into`.
bool decompress(Codec codec, std::span<const char> packed, std::span<char> into);

} // namespace cairn::segment
