#include "common/segment/survey.hpp"

#include "common/format_marker.hpp"

#include <cairn/text.hpp>

namespace cairn::segment {

namespace {

/// What file managers, version control and mkfs leave in a folder that people think of as empty.
bool is_clutter(std::string_view name) {
    return name.starts_with('.') || name == "lost+found";
}

/// Sorted by seed.
std::optional<std::vector<SegmentName>> interpret(const std::vector<std::string>& names, const std::string& location,
                                                  common::Claims& claims) {
    const std::string marker = marker_name();
    std::vector<std::pair<std::uint64_t, SegmentName>> found;
    bool marked = false;
    const std::string* foreign = nullptr;
    for (const std::string& text : names) {
        if (const auto name = SegmentName::parse(text)) {
            found.emplace_back(name->seed(), *name);
        } else if (text == marker || claims.note(text)) {
            marked = true;
        } else if (!is_clutter(text)) {
            common::refuse_other_format(text, format_version, location);
            foreign = &text;
        }
    }
    if (!marked && found.empty()) {
        if (!foreign) return std::nullopt;
        fail(io_error("open " + location + ": this is not a cairn store, and it holds other files, such as " +
                      quote(*foreign)));
    }
    std::ranges::sort(found, [](const auto& a, const auto& b) {
        return a.first != b.first ? a.first < b.first : a.second.state > b.second.state;
    });
    std::vector<SegmentName> segments;
    for (std::size_t i = 0; i < found.size(); ++i) {
        if (i == 0 || found[i].first != found[i - 1].first) segments.push_back(found[i].second);
    }
    return segments;
}

} // namespace

std::string marker_name() {
    return std::string(common::format_marker_prefix) + std::to_string(format_version);
}

std::optional<std::vector<SegmentName>> survey(Volume& volume, const std::string& location, common::Claims* claims) {
    common::Claims unwanted;
    if (!claims) claims = &unwanted;
    // A listing can miss a file that is renamed or replaced while it runs. The next one then finds it, so a listing
    // is trusted once it has every segment of the one before.
    constexpr int most_listings = 100;
    const auto list = [&] { return volume.list().value_or(std::vector<std::string>{}); };
    std::vector<std::string> names = list();
    auto segments = interpret(names, location, *claims);
    for (int listings = 1; listings < most_listings; ++listings) {
        std::vector<std::string> next_names = list();
        if (next_names == names) return segments;
        auto next = interpret(next_names, location, *claims);
        if (segments) std::erase_if(*segments, [](const SegmentName& name) { return name.state == State::temporary; });
        if (segments && next && std::ranges::includes(*next, *segments, {}, &SegmentName::seed, &SegmentName::seed)) {
            return next;
        }
        names = std::move(next_names);
        segments = std::move(next);
    }
    fail(io_error("list " + location + ": its files keep being removed; try again when pruning or compacting is done"));
}

} // namespace cairn::segment
