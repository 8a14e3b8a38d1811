#include "names.hpp"

#include <cairn/text.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

namespace cairn::host {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t at = 1; at < row.size(); ++at) {
            const std::size_t replaced = diagonal + (letter == to[at - 1] ? 0 : 1);
            diagonal = std::exchange(row[at], std::min({replaced, row[at] + 1, row[at - 1] + 1}));
        }
    }
    return row.back();
}

} // namespace

std::string join(const Names& names) {
    std::string text;
    for (const std::string_view name : names) text += (text.empty() ? "" : ", ") + printable(name);
    return text;
}

Names split(std::string_view text, char separator) {
    Names parts;
    while (!text.empty()) {
        const std::size_t end = std::min(text.find(separator), text.size());
        if (end > 0) parts.push_back(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return parts;
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    }
    return lower;
}

std::string suggest(std::string_view typed, const Names& valid) {
    if (valid.empty()) return "there are none";
    if (valid.size() == 1) return "the only one is " + quote(valid.front());
    constexpr std::size_t longest_name = 100;
    const std::string wanted = lower_case(typed.substr(0, longest_name));
    const auto nearest = std::min_element(valid.begin(), valid.end(), [&](std::string_view a, std::string_view b) {
        return edit_distance(wanted, lower_case(a)) < edit_distance(wanted, lower_case(b));
    });
    return "the nearest is " + quote(*nearest) + ", of: " + join(valid);
}

} // namespace cairn::host
