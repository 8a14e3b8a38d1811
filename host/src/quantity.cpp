#include "quantity.hpp"

#include "names.hpp"

#include <cairn/text.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

namespace cairn::host {
namespace {

struct Unit {
    std::string_view spellings;
    double worth;
};

// A bare K, M or G is left out: tools disagree on whether it counts in 1000s or 1024s.
constexpr std::array<Unit, 9> size_units{{{"b byte bytes", 1},
                                          {"kb", 1e3},
                                          {"mb", 1e6},
                                          {"gb", 1e9},
                                          {"tb", 1e12},
                                          {"kib", 0x1p10},
                                          {"mib", 0x1p20},
                                          {"gib", 0x1p30},
                                          {"tib", 0x1p40}}};

constexpr std::array<Unit, 6> duration_units{{{"ms", 1},
                                              {"s sec second seconds", 1e3},
                                              {"m min minute minutes", 60e3},
                                              {"h hr hour hours", 3600e3},
                                              {"d day days", 86400e3},
                                              {"w week weeks", 604800e3}}};

/// Takes the leading run of `characters` off `text`, and the spaces before it.
std::string_view take_run(std::string_view& text, std::string_view characters) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    const std::string_view run = text.substr(0, text.find_first_not_of(characters));
    text.remove_prefix(run.size());
    return run;
}

std::optional<double> worth_of(std::string_view name, std::span<const Unit> units) {
    for (const Unit& unit : units) {
        const Names spellings = split(unit.spellings, ' ');
        if (std::find(spellings.begin(), spellings.end(), name) != spellings.end()) return unit.worth;
    }
    return std::nullopt;
}

/// The sum of one or more terms, each a number and a unit. Empty if it is malformed, or too large to be exact.
std::optional<std::int64_t> add_terms(std::string_view typed, std::span<const Unit> units) {
    const std::string lower = lower_case(typed);
    std::string_view text = lower;
    double sum = 0;
    do {
        const std::string_view digits = take_run(text, "0123456789.");
        double count = 0;
        const auto [end, problem] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
        const auto worth = worth_of(take_run(text, "abcdefghijklmnopqrstuvwxyz"), units);
        if (problem != std::errc{} || end != digits.data() + digits.size() || !worth) return std::nullopt;
        sum += count * *worth;
        take_run(text, "");
    } while (!text.empty());
    if (sum > 0x1p53 || (sum > 0 && sum < 1)) return std::nullopt;
    return std::llround(sum);
}

} // namespace

Result<std::int64_t> parse_size(std::string_view text) {
    const bool bare = text.find_first_not_of("0123456789") == std::string_view::npos;
    if (const auto bytes = add_terms(std::string(text) + (bare ? "b" : ""), size_units)) return *bytes;
    return io_error(quote(text) + " is not a size of up to 8192TiB: write bytes, or a number and a unit such as 64MiB "
                                  "(KiB, MiB, GiB, TiB; kB, MB, GB, TB)");
}

Result<std::int64_t> parse_duration(std::string_view text) {
    if (text == "0") return 0;
    // "1M" could as well be a month.
    if (text.ends_with('M')) return io_error(quote(text) + " is ambiguous: write min for minutes, or d for days");
    if (const auto milliseconds = add_terms(text, duration_units)) return *milliseconds;
    return io_error(quote(text) +
                    " is not a duration: write a number and a unit such as 6h or 1h30m (ms, s, m, h, d, w)");
}

} // namespace cairn::host
