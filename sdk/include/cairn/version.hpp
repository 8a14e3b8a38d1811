// The library's version.
//
// Before 1.0 any release may change the C++ surface, and the changelog gives the upgrade step. The plugin table in
// abi.h and each stored format carry versions of their own.
#pragma once

namespace cairn {

inline constexpr int LIBRARY_VERSION_MAJOR = 0;
inline constexpr int LIBRARY_VERSION_MINOR = 1;
inline constexpr int LIBRARY_VERSION_PATCH = 0;
inline constexpr const char* LIBRARY_VERSION_STRING = "0.1.0";

} // namespace cairn
