// Numbers with units. Letter case and spaces do not matter.
#pragma once

#include <cairn/result.hpp>

#include <cstdint>
#include <string_view>

namespace cairn::host {

/// Bytes, from "4096", "64MiB" or "1.5 GB".
Result<std::int64_t> parse_size(std::string_view text);

/// Milliseconds, from "250ms", "6h" or "1h30m".
Result<std::int64_t> parse_duration(std::string_view text);

} // namespace cairn::host
