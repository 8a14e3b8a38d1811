// Simulation times that a person typed, on the command line or in a config.
#pragma once

#include <cairn/timestamp.hpp>

#include <optional>

namespace cairn::host {

/// The time that `digits` spell as YYYYMMDD, with or without hours, minutes and seconds.
inline std::optional<std::int64_t> as_compact_date(std::string_view digits) {
    constexpr std::string_view separators = "--T::";
    if (digits.size() < 8 || digits.size() > 14 || digits.size() % 2 != 0) return std::nullopt;
    if (digits.find_first_not_of("0123456789") != std::string_view::npos) return std::nullopt;
    std::string date(digits.substr(0, 4));
    for (std::size_t at = 4; at < digits.size(); at += 2) {
        date.append(1, separators[at / 2 - 2]).append(digits.substr(at, 2));
    }
    const auto parsed = parse_timestamp(date);
    return parsed ? std::optional(*parsed) : std::nullopt;
}

/// An error if `typed`, which was read as `seconds`, could as well be a date.
inline Result<void> check_unambiguous(std::string_view typed, std::int64_t seconds) {
    const std::string digits = std::to_string(seconds);
    const auto date = as_compact_date(digits);
    if (!date || typed.find_first_of("@-/") != std::string_view::npos) return {};
    return io_error(digits + " reads both as a date and as seconds; write " + format_timestamp(*date) +
                    " for the date, or @" + digits + " for seconds since 1970");
}

} // namespace cairn::host
