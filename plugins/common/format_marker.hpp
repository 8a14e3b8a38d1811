// The empty file whose name gives a store's format version.
#pragma once

#include <cairn/result.hpp>

#include <string>
#include <string_view>

namespace cairn::common {

inline constexpr std::string_view format_marker_prefix = "cairn-store.v";

/// Raises IOError, naming `location`, if `name` marks any version but `ours`.
inline void refuse_other_format(std::string_view name, std::uint64_t ours, const std::string& location) {
    if (!name.starts_with(format_marker_prefix)) return;
    const std::string version(name.substr(format_marker_prefix.size()));
    if (version.find_first_not_of("0123456789") != std::string::npos || version == std::to_string(ours)) return;
    fail(io_error("open " + location + ": the store has format version " + version + ", and this cairn reads version " +
                  std::to_string(ours)));
}

} // namespace cairn::common
