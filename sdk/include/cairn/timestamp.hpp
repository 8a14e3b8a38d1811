// Times as people type and read them. A timestamp is seconds since 1970, UTC.
#pragma once

#include <cairn/result.hpp>
#include <cairn/text.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

namespace cairn {

namespace detail {
/// Reads a date, time and zone from left to right, and raises an error that says what is wrong.
class DateReader {
public:
    explicit DateReader(std::string_view text) : whole_(text), rest_(text) {}

    std::int64_t read() {
        std::int64_t seconds = date();
        if (take(" Tt_")) {
            skip_spaces();
            if (digits_ahead() > 0) seconds += time_of_day();
            else if (rest_.empty()) refuse("a time of day must follow the separator");
        }
        skip_spaces();
        seconds -= zone_offset();
        if (!rest_.empty()) refuse(quote(rest_) + " is left over; a zone is Z or an offset such as -06:00");
        return seconds;
    }

private:
    std::int64_t date() {
        if (digits_ahead() != 4) {
            refuse(digits_ahead() > 0 && rest_.find_first_of("-/.") <= 2
                       ? "the year must come first, with four digits, since day and month could be swapped"
                       : "write a date such as 2015-12-01 06:00:00, or whole seconds since 1970");
        }
        const int year = number("year", 4, 4, 9999);
        const std::string_view separator = rest_.substr(0, 1);
        if (!take("-/")) refuse("separate year, month and day with - or /");
        const auto month = static_cast<unsigned>(number("month", 1, 2, 12));
        if (!take(separator)) refuse("a date needs year, month and day, with the same separator twice");
        const auto day = static_cast<unsigned>(number("day", 1, 2, 31));
        const auto civil = std::chrono::year(year) / std::chrono::month(month) / std::chrono::day(day);
        if (!civil.ok()) {
            refuse("there is no day " + std::to_string(day) + " in month " + std::to_string(month) + " of " +
                   std::to_string(year));
        }
        return std::chrono::sys_seconds(std::chrono::sys_days(civil)).time_since_epoch().count();
    }

    int time_of_day() {
        int seconds = number("hour", 1, 2, 23) * 3600;
        if (!take(":")) return seconds;
        seconds += number("minute", 2, 2, 59) * 60;
        if (!take(":")) return seconds;
        seconds += number("second", 2, 2, 59);
        if (take(".") && number("fraction", 1, 9, 999'999'999) != 0) refuse("times are whole seconds");
        return seconds;
    }

    int zone_offset() {
        if (rest_ == "UTC") rest_ = {};
        const int sign = rest_.starts_with('-') ? -1 : 1;
        if (take("Zz") || !take("+-")) return 0;
        if (digits_ahead() == 4) {
            const int hours = convert("offset's hour", 2, 23);
            return sign * (hours * 3600 + convert("offset's minute", 2, 59) * 60);
        }
        const int hours = number("offset's hour", 2, 2, 23);
        return sign * (hours * 3600 + (take(":") ? number("offset's minute", 2, 2, 59) * 60 : 0));
    }

    int number(const std::string& name, std::size_t fewest_digits, std::size_t most_digits, int largest) {
        const std::size_t digits = digits_ahead();
        if (digits == 0) refuse("the " + name + " is missing");
        if (digits < fewest_digits || digits > most_digits) {
            refuse("the " + name + " cannot be " + quote(rest_.substr(0, digits)));
        }
        return convert(name, digits, largest);
    }

    int convert(const std::string& name, std::size_t digits, int largest) {
        int value = 0;
        std::from_chars(rest_.data(), rest_.data() + digits, value);
        rest_.remove_prefix(digits);
        if (value > largest) refuse("the " + name + " cannot be " + std::to_string(value));
        return value;
    }

    std::size_t digits_ahead() const { return std::min(rest_.find_first_not_of("0123456789"), rest_.size()); }

    bool take(std::string_view one_of) {
        const bool there = !rest_.empty() && one_of.find(rest_.front()) != std::string_view::npos;
        if (there) rest_.remove_prefix(1);
        return there;
    }

    void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }

    [[noreturn]] void refuse(const std::string& why) const { fail(io_error(quote(whole_) + " is not a time: " + why)); }

    std::string_view whole_;
    std::string_view rest_;
};
} // namespace detail

/// Reads whole seconds (`1448949600`, or `@1448949600`), or a year-first date with `-` or `/`. A time of day may
/// follow a space, `T` or `_`, and then `Z` or an offset. No zone means UTC. An error is IOError, and says why.
inline Result<std::int64_t> parse_timestamp(std::string_view text) {
    return guarded([&]() -> Result<std::int64_t> {
        constexpr std::string_view blanks = " \t\r\n";
        text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
        text = text.substr(0, text.find_last_not_of(blanks) + 1);

        const std::string_view number = text.substr(text.starts_with('@') ? 1 : 0);
        std::int64_t seconds = 0;
        const auto [end, problem] = std::from_chars(number.data(), number.data() + number.size(), seconds);
        if (problem == std::errc::result_out_of_range) {
            return io_error(quote(text) + " is not a time: it does not fit in 64 bits");
        }
        if (problem == std::errc{} && end == number.data() + number.size()) return seconds;
        return detail::DateReader(text).read();
    });
}

/// `2015-12-01T06:00:00Z`, or `@seconds` outside the years 0 to 9999. parse_timestamp reads both.
inline std::string format_timestamp(std::int64_t seconds) {
    constexpr std::int64_t start_of_year_0 = -62'167'219'200;
    constexpr std::int64_t start_of_year_10000 = 253'402'300'800;
    if (seconds < start_of_year_0 || seconds >= start_of_year_10000) return '@' + std::to_string(seconds);

    const std::chrono::sys_seconds instant{std::chrono::seconds(seconds)};
    const auto midnight = std::chrono::floor<std::chrono::days>(instant);
    const std::chrono::year_month_day date(midnight);
    const auto clock = static_cast<int>((instant - midnight).count());
    std::array<char, 48> text{};
    const int length = std::snprintf(text.data(), text.size(), "%04d-%02u-%02uT%02d:%02d:%02dZ",
                                     static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                                     static_cast<unsigned>(date.day()), clock / 3600, clock / 60 % 60, clock % 60);
    return {text.data(), static_cast<std::size_t>(length)};
}

} // namespace cairn
