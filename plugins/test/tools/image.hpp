// A folder's contents, held in memory.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace cairn::faults {

/// Bytes by relative path. A folder's path ends in a slash.
using Image = std::map<std::string, std::string>;

Image take_image(const std::filesystem::path& root);
/// Makes `root` hold that and nothing else.
void lay_image(const std::filesystem::path& root, const Image& image);
/// Its names and sizes.
std::string describe(const Image& image);

} // namespace cairn::faults
