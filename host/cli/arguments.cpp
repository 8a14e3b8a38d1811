#include "command.hpp"

#include <cairn/timestamp.hpp>

#include <charconv>

namespace cairn::cli {
namespace {

/// The time that `digits` spell as YYYYMMDD, with or without hours, minutes and seconds.
std::optional<std::int64_t> as_compact_date(std::string_view digits) {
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

} // namespace

const std::vector<std::string>& Arguments::all(std::string_view name) const {
    const auto found = values_.find(name);
    if (found == values_.end()) throw std::logic_error("the command declares no " + std::string(name));
    return found->second;
}

std::optional<std::int64_t> Arguments::integer(std::string_view name) const {
    if (!has(name)) return std::nullopt;
    const std::string& digits = text(name);
    std::int64_t value = 0;
    const auto [end, problem] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (problem != std::errc{} || end != digits.data() + digits.size()) {
        throw UsageError(std::string(name) + ": " + quote(digits) + " is not a whole number that fits in 64 bits");
    }
    return value;
}

std::optional<std::int64_t> Arguments::epoch(std::string_view name) const {
    if (!has(name)) return std::nullopt;
    const auto seconds = parse_timestamp(text(name));
    if (!seconds) throw UsageError(std::string(name) + ": " + seconds.error().message);
    return *seconds;
}

std::optional<std::int64_t> Arguments::time(std::string_view name) const {
    const auto seconds = epoch(name);
    if (!seconds || text(name).find_first_of("@-/") != std::string::npos) return seconds;
    const std::string digits = std::to_string(*seconds);
    if (const auto date = as_compact_date(digits)) {
        throw UsageError(std::string(name) + ": " + digits + " reads both as a date and as seconds; write " +
                         format_timestamp(*date) + " for the date, or @" + digits + " for seconds since 1970");
    }
    return seconds;
}

void Arguments::exclude(std::string_view one, std::string_view other) const {
    if (has(one) && has(other))
        throw UsageError("give " + std::string(one) + " or " + std::string(other) + ", not both");
}

} // namespace cairn::cli
