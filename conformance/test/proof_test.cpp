// Every check can pass, and every check can fail.
#include "runner.hpp"

#include <sstream>

using namespace cairn::test;

TEST_CASE("the reference backend passes every check, and skips none") {
    check_run(conformance({BROKEN_PLUGIN}), 0, {" 0 failed, 0 skipped"});
}

TEST_CASE("a small max_payload is no fault") {
    check_run(conformance({BROKEN_PLUGIN}, "small-payloads"), 0, {" 0 failed, 0 skipped"});
}

TEST_CASE("each check catches the twist that has its name") {
    std::istringstream listing(conformance({"--list"}).out);
    int checks = 0;
    for (std::string line; std::getline(listing, line);) {
        if (!line.starts_with("  ")) continue;
        const std::string name = line.substr(2, line.find(' ', 2) - 2);
        CAPTURE(name);
        // With no such twist the plugin does not load, and the status is 2.
        const Finished finished = conformance({BROKEN_PLUGIN, "--filter", name}, name);
        check_run(finished, 1, {"FAIL  " + name});
        // A twist that merely crashed would prove nothing about the check. This one's fault is a crash.
        const bool crashed = mentions(finished.out, "every call to return") || mentions(finished.out, "no exception");
        CHECK_MESSAGE(crashed == (name == "damage.shrinking-file"), finished.out);
        ++checks;
    }
    CHECK(checks >= 100);
}
