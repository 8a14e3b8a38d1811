#include "command.hpp"

#include "../src/typed_time.hpp"

#include <charconv>

namespace cairn::cli {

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

std::optional<std::int64_t> Arguments::within(std::string_view name, std::int64_t lowest, std::int64_t highest) const {
    const auto value = integer(name);
    if (!value || (*value >= lowest && *value <= highest)) return value;
    throw UsageError(std::string(name) + " must be from " + std::to_string(lowest) + " to " + std::to_string(highest));
}

std::optional<std::int64_t> Arguments::epoch(std::string_view name) const {
    if (!has(name)) return std::nullopt;
    const auto seconds = parse_timestamp(text(name));
    if (!seconds) throw UsageError(std::string(name) + ": " + seconds.error().message);
    return *seconds;
}

std::optional<std::int64_t> Arguments::time(std::string_view name) const {
    const auto seconds = epoch(name);
    if (!seconds) return seconds;
    if (const auto clear = host::check_unambiguous(text(name), *seconds); !clear) {
        throw UsageError(std::string(name) + ": " + clear.error().message);
    }
    return seconds;
}

void Arguments::exclude(std::string_view one, std::string_view other) const {
    if (has(one) && has(other))
        throw UsageError("give " + std::string(one) + " or " + std::string(other) + ", not both");
}

} // namespace cairn::cli
