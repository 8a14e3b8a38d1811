// Running cairn-conformance from a test.
#pragma once

#include "support/files.hpp"
#include "support/process.hpp"
#include "support/results.hpp"

namespace cairn::test {

/// Runs it with `twist` on the broken plugin, and checks that it leaves its temporary folder empty.
inline Finished conformance(const std::vector<std::string>& arguments, const std::string& twist = {}) {
    const TempFolder temporary;
    std::vector<std::string> command{"env", "TMPDIR=" + temporary.path().string()};
    if (!twist.empty()) command.push_back("CAIRN_TWIST=" + twist);
    command.emplace_back(RUNNER);
    command.insert(command.end(), arguments.begin(), arguments.end());
    Finished finished = run_program(command);
    CHECK(std::filesystem::is_empty(temporary.path()));
    return finished;
}

inline void check_run(const Finished& finished, int status, const std::vector<std::string>& parts) {
    const std::string printed = finished.out + finished.err;
    INFO(printed);
    CHECK(finished.status == status);
    for (const std::string& part : parts) CHECK_MESSAGE(mentions(printed, part), part);
}

} // namespace cairn::test
