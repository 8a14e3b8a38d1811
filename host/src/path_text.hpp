// Telling URLs from paths, and paths from patterns.
#pragma once

#include <string>
#include <string_view>

namespace cairn::host {

inline constexpr std::string_view wildcards = "*?[";

inline std::string escape_for_glob(std::string_view literal) {
    std::string escaped;
    for (const char letter : literal) {
        if (letter == '\\' || wildcards.find(letter) != std::string_view::npos) escaped += '\\';
        escaped += letter;
    }
    return escaped;
}

/// Whether `text` starts with a scheme and `://`.
inline bool is_url(std::string_view text) {
    const std::size_t end = text.find_first_of(":/");
    return end != 0 && end != std::string_view::npos && text.substr(end).starts_with("://");
}

} // namespace cairn::host
