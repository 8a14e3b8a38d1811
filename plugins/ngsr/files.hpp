// Finds and tells apart the files of a store.
#pragma once

#include "common/posix.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace cairn::ngsr {

/// What the plugin adds to a file's name for its side files, which no pattern matches.
inline constexpr std::string_view torn_suffix = ".cairn-torn-";
inline constexpr std::string_view rewrite_suffix = ".cairn-rewrite";

/// The files that match a glob, in order of name. Unlike glob(3), it fails on whatever it could not look into.
std::vector<std::string> match_files(const std::string& pattern);

/// Equal stamps mean the same file, unchanged.
struct Stamp {
    std::uint64_t inode = 0;
    std::uint64_t size = 0;
    std::int64_t modified = 0;

    /// Raises IOError unless it is a regular file that still has a name.
    static Stamp of(const posix::File& file);
    bool operator==(const Stamp&) const = default;
};

std::string folder_of(const std::string& path);

} // namespace cairn::ngsr
