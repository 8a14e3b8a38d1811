// The runner as its users meet it.
#include "runner.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>

using namespace cairn::test;
namespace fs = std::filesystem;

namespace {

std::string backend_at(const std::string& path) {
    return R"({"plugin": ")" BROKEN_PLUGIN R"(", "options": {"path": ")" + path + R"("}})";
}

std::string write_config(const TempFolder& folder, const std::string& backend) {
    write_file(folder / "config.json", R"({"backend": )" + backend + "}");
    return folder / "config.json";
}

} // namespace

TEST_CASE("a failure says the rule, the calls, both results and how to rerun") {
    check_run(conformance({BROKEN_PLUGIN, "--filter", "errors.unknown-id", "--seed", "7"}, "errors.unknown-id"), 1,
              {"rule      NotFound means that the store was read: An id that", "writer1.commit()",
               "reader1.find_latest('b')", "expected  NotFound", "got       IOError: find 'b' in ",
               std::string(BROKEN_PLUGIN) + " --filter errors.unknown-id --seed 7"});
}

TEST_CASE("a crash, an exit or a hang fails one check, and the run goes on") {
    for (const auto& [twist, told] : std::map<std::string, std::string>{
             {"crash", "a crash: Aborted"}, {"exit", "exited with 0"}, {"hang", "a hang"}}) {
        check_run(conformance({BROKEN_PLUGIN, "--filter", "durable.reopen", "--filter", "exists.foreign", "--timeout",
                               twist == "hang" ? "1.5" : "60"},
                              twist),
                  1, {told, "writer1.commit()\n        expected", "1 passed, 1 failed"});
    }
}

TEST_CASE("a crash shows the plugin's frames") {
    check_run(conformance({BROKEN_PLUGIN, "--filter", "ids.empty"}, "crash"), 1, {"libcairn-broken.so(+0x"});
}

TEST_CASE("a failing random run is cut to a few steps") {
    const Finished finished = conformance({BROKEN_PLUGIN, "--filter", "model"}, "model.random-run");
    check_run(finished, 1, {"with the seed 1", "find_at_simulation_timestamp"});
    const std::string steps = finished.out.substr(0, finished.out.find("expected"));
    CHECK_MESSAGE(std::ranges::count(steps, '{') == 2, finished.out);
}

TEST_CASE("a plugin in C with the shortest table passes, and what it lacks is skipped with a reason") {
    check_run(conformance({PLAIN_PLUGIN}), 0,
              {"pass  reader.snapshot", "pass  model.random-run", "skip  list.once: it has no list extension",
               "skip  durable.reopen: it does not declare the capability persistent"});
}

TEST_CASE("what cannot be run exits with 2, and says why") {
    check_run(conformance({}), 2, {"name a plugin"});
    check_run(conformance({"--frobnicate"}), 2, {"--frobnicate"});
    check_run(conformance({"no-such-plugin"}), 2, {"no plugin 'no-such-plugin'"});
    check_run(conformance({"absent.json"}), 2, {"'absent.json' does not exist"});
    check_run(conformance({BROKEN_PLUGIN, "--filter", "ids", "--filter", "idz"}), 2, {"no check matches 'idz'"});
    check_run(conformance({BROKEN_PLUGIN}, "other-major"), 2, {BROKEN_PLUGIN, "ABI version 2"});
    check_run(conformance({BROKEN_PLUGIN}, "crash-on-open"), 2, {"a crash"});
    check_run(conformance({BROKEN_PLUGIN, "--json", "/dev/null/report"}), 2, {"/dev/null/report"});
}

TEST_CASE("a config that could reach real data is refused, and nothing is touched") {
    const TempFolder folder;
    write_file(folder / "real/log", "precious");
    const std::string wrapper = R"({"plugin": ")" BROKEN_PLUGIN R"(", "options": {"path": "{{scratch}}", "inner": )";
    for (const std::string& backend :
         {backend_at("real"), backend_at("{{scratch}}/../real"), backend_at("far://" + folder / "real?{{scratch}}"),
          wrapper + backend_at("real") + "}}"}) {
        const std::string config = write_config(folder, backend);
        const auto before = read_tree(folder.path());
        check_run(conformance({config}), 2, {"refusing to test 'broken'", "{{scratch}}"});
        CHECK(read_tree(folder.path()) == before);
    }
    check_run(conformance({BROKEN_PLUGIN ":" + folder / "real"}), 2, {"refusing"});
}

TEST_CASE("it removes the stores and folders that it made, and nothing else") {
    const TempFolder folder;
    write_file(folder / "cairn-scratch-of-another-run/log", "precious");
    for (const char* path : {"new/parents/run-{{scratch}}.db", "{{scratch}}/inner"}) {
        const std::string config = write_config(folder, backend_at(path));
        const auto before = read_tree(folder.path());
        check_run(conformance({config, "--filter", "errors", "--filter", "open.*"}), 0, {" 0 failed, 0 skipped"});
        check_run(conformance({config, "--json", config}), 2, {"would overwrite"});
        CHECK(read_tree(folder.path()) == before);
    }
}

TEST_CASE("a store at a URL is emptied through erase") {
    const TempFolder folder;
    const std::string config = write_config(folder, backend_at("far://" + folder / "bucket/{{scratch}}"));
    check_run(conformance({config, "--filter", "lifetime", "--filter", "damage.confined"}), 0,
              {"4 passed", "its store is not all in local files"});
    const auto left = read_tree(folder / "bucket");
    CHECK(left.size() == 10); // Five stores, each a folder and its log.
    for (const auto& file : left) CHECK(file.second.empty());
}

TEST_CASE("an interrupted run removes its store") {
    const TempFolder folder;
    Child runner([&] {
        setenv("TMPDIR", folder.path().c_str(), 1);
        setenv("CAIRN_TWIST", "hang", 1);
        execl(RUNNER, RUNNER, BROKEN_PLUGIN, nullptr);
    });
    for (int tries = 0; fs::is_empty(folder.path()) && tries < 10'000; ++tries) usleep(1000);
    REQUIRE_FALSE(fs::is_empty(folder.path()));
    kill(runner.id(), SIGTERM);
    CHECK(runner.wait() == 128 + SIGTERM);
    CHECK(fs::is_empty(folder.path()));
}

TEST_CASE("JSON and JUnit parse, whatever the plugin says") {
    const TempFolder folder;
    const Finished finished = conformance({write_config(folder, backend_at("far://" + folder / "{{scratch}}")),
                                           "--json", folder / "json", "--junit", folder / "xml", "--filter",
                                           "ids.empty", "--filter", "ids.not-paths", "--filter", "table.traits"},
                                          "rude");
    check_run(finished, 1, {R"(printed   a \x1b[31mred)"});
    CHECK_FALSE(mentions(finished.out, "\x1b"));

    const std::string script = R"(
import json, sys, xml.etree.ElementTree as xml
checks, suite = json.load(open(sys.argv[1]))["checks"], xml.parse(sys.argv[2]).getroot()
print([(check["name"], check["status"]) for check in checks], checks[0]["rule"], checks[0]["message"])
print([[child.tag for child in case] for case in suite], suite[0][0].text == checks[0]["message"])
)";
    check_run(run_program({PYTHON, "-c", script, folder / "json", folder / "xml"}), 0,
              {"[('ids.empty', 'fail'), ('ids.not-paths', 'skip'), ('table.traits', 'pass')] Ids are verbatim bytes",
               R"(<"it's"> & \ \x1b \xff)", "[['failure'], ['skipped'], []] True"});
}
