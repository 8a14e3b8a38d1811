// Showing arbitrary bytes to a person.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cairn {

namespace detail {
/// The length of the well-formed UTF-8 character that starts `text`, or 0 for a control or a stray byte.
inline std::size_t printable_length(std::string_view text) {
    const auto byte = [&](std::size_t at) { return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U; };
    const unsigned lead = byte(0);
    if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
    if (lead < 0xc2 || lead > 0xf4) return 0;

    const std::size_t length = 2 + std::size_t{lead >= 0xe0} + std::size_t{lead >= 0xf0};
    unsigned code = lead & (0x7fU >> length);
    for (std::size_t at = 1; at < length; ++at) {
        if ((byte(at) & 0xc0U) != 0x80) return 0;
        code = code << 6U | (byte(at) & 0x3fU);
    }
    const bool control = code < 0xa0;
    const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
    const bool surrogate = code >= 0xd800 && code < 0xe000;
    return control || overlong || surrogate || code > 0x10ffff ? 0 : length;
}
} // namespace detail

/// `bytes` as text that is safe on a terminal: control bytes and broken UTF-8 become `\xNN`.
inline std::string printable(std::string_view bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    while (!bytes.empty()) {
        const std::size_t length = detail::printable_length(bytes);
        const unsigned byte = static_cast<unsigned char>(bytes.front());
        if (length > 0) text += bytes.substr(0, length);
        else text += {'\\', 'x', digits[byte >> 4U], digits[byte & 0xfU]};
        bytes.remove_prefix(length > 0 ? length : 1);
    }
    return text;
}

/// An id or a typed value for use in a message: printable, in quotes, and cut short when long.
inline std::string quote(std::string_view bytes) {
    constexpr std::size_t longest = 200;
    return "'" + printable(bytes.substr(0, longest)) + (bytes.size() > longest ? "...'" : "'");
}

} // namespace cairn
