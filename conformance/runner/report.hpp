// Results, for people and for tools.
#pragma once

#include "runner/supervisor.hpp"

namespace cairn::conformance {

struct Entry {
    std::string name;
    const Group* group;
    const Check* check;
    Outcome outcome = {};
    std::string rerun = {}; ///< The command that runs this check alone.

    Status status() const { return outcome.verdict.status; }
    /// All about a failure, the reason for a skip, or nothing.
    std::string message() const;
};

using Entries = std::vector<Entry>;

std::size_t count(const Entries& entries, Status status);

std::string as_text(const Entry& entry);
std::string as_summary(const std::string& plugin, const Entries& entries);
std::string as_json(const std::string& plugin, const Entries& entries);
std::string as_junit(const std::string& plugin, const Entries& entries);

} // namespace cairn::conformance
