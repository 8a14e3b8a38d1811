// Helping someone who mistyped a name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cairn::host {

using Names = std::vector<std::string_view>;

/// "a, b, c"
std::string join(const Names& names);

Names split(std::string_view text, char separator);

std::string lower_case(std::string_view text);

/// "the nearest is 'path', of: path, compression", or "there are none".
std::string suggest(std::string_view typed, const Names& valid);

} // namespace cairn::host
