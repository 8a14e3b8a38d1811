#include "runner/report.hpp"

#include <cairn/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace cairn::conformance {
namespace {

const char* name_of(Status status) {
    if (status == Status::pass) return "pass";
    return status == Status::fail ? "fail" : "skip";
}

std::vector<std::string> lines_of(const std::string& text) {
    std::istringstream stream(text);
    std::vector<std::string> lines;
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    return lines;
}

/// Every line goes through `printable` here, so a newline is the only control byte that a message holds.
std::string field(const char* label, const std::vector<std::string>& lines) {
    std::string text;
    for (const std::string& line : lines) text += fmt::format("{:10}{}\n", text.empty() ? label : "", printable(line));
    return text;
}

using Escapes = std::initializer_list<std::pair<std::string_view, std::string_view>>;

std::string escaped(std::string text, Escapes escapes) {
    for (const auto& [from, to] : escapes) {
        for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
            text.replace(at, from.size(), to);
        }
    }
    return text;
}

std::string json(const std::string& text) {
    return '"' + escaped(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}) + '"';
}

std::string xml(const std::string& text) {
    // The last two are valid UTF-8 that XML forbids.
    return escaped(text, {{"&", "&amp;"},
                          {"<", "&lt;"},
                          {">", "&gt;"},
                          {"\"", "&quot;"},
                          {"\xef\xbf\xbe", "\\ufffe"},
                          {"\xef\xbf\xbf", "\\uffff"}});
}

} // namespace

std::string Entry::message() const {
    const Verdict& verdict = outcome.verdict;
    if (status() != Status::fail) return printable(verdict.got);
    return field("rule", {fmt::format("{}: {}", group->rule, check->demand)}) + field("did", verdict.calls) +
           field("expected", {verdict.expected}) + field("got", {verdict.got}) +
           field("printed", lines_of(outcome.output)) + field("rerun", {rerun});
}

std::size_t count(const Entries& entries, Status status) {
    return std::ranges::count(entries, status, &Entry::status);
}

std::string as_text(const Entry& entry) {
    if (entry.status() == Status::pass) return fmt::format("  pass  {}\n", entry.name);
    if (entry.status() == Status::skip) return fmt::format("  skip  {}: {}\n", entry.name, entry.message());
    std::string text = fmt::format("  FAIL  {}\n", entry.name);
    for (const std::string& line : lines_of(entry.message())) text += fmt::format("        {}\n", line);
    return text;
}

std::string as_summary(const std::string& plugin, const Entries& entries) {
    std::string text = fmt::format("\n{}: {} passed, {} failed, {} skipped\n", plugin, count(entries, Status::pass),
                                   count(entries, Status::fail), count(entries, Status::skip));
    for (const Entry& entry : entries) {
        if (entry.status() == Status::fail) text += fmt::format("  FAIL  {}\n", entry.name);
    }
    return text;
}

std::string as_json(const std::string& plugin, const Entries& entries) {
    std::string text = "{\"plugin\": " + json(plugin) + ", \"checks\": [";
    for (const Entry& entry : entries) {
        text += fmt::format(R"({}  {{"name": {}, "rule": {}, "status": "{}", "message": {}}})",
                            &entry == entries.data() ? "\n" : ",\n", json(entry.name), json(entry.group->rule),
                            name_of(entry.status()), json(entry.message()));
    }
    return text + "\n]}\n";
}

std::string as_junit(const std::string& plugin, const Entries& entries) {
    std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
    text += fmt::format("<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\">\n",
                        xml(plugin), entries.size(), count(entries, Status::fail), count(entries, Status::skip));
    for (const Entry& entry : entries) {
        text += fmt::format(R"(  <testcase classname="{}.{}" name="{}" time="{:.3f}">)", xml(plugin), entry.group->name,
                            entry.name, entry.outcome.time.count());
        if (entry.status() == Status::skip) text += fmt::format(R"(<skipped message="{}"/>)", xml(entry.message()));
        if (entry.status() == Status::fail) {
            text +=
                fmt::format(R"(<failure message="{}">{}</failure>)", xml(entry.check->demand), xml(entry.message()));
        }
        text += "</testcase>\n";
    }
    return text + "</testsuite>\n";
}

} // namespace cairn::conformance
