#include "config_fixture.hpp"

#include <unistd.h>

namespace cairn::test {

TEST_CASE_FIXTURE(ConfigFixture, "a relative path starts at the config file") {
    const std::string above = std::filesystem::path(home).parent_path();
    CHECK(value_of("folder", R"("a/b")").value().text == home + "/a/b");
    CHECK(value_of("folder", R"(".")").value().text == home);
    CHECK(value_of("folder", R"("./../a")").value().text == above + "/a");
    CHECK(value_of("folder", R"("link/../a")").value().text == home + "/link/../a");
    CHECK(value_of("folder", R"("/data/a*\\b")").value().text == "/data/a*\\b");
    check_refused(value_of("folder", R"("")"), "cannot be empty");
}

TEST_CASE_FIXTURE(ConfigFixture, "tokens expand once, and a doubtful one is refused") {
    const Variable user_home("HOME", "/home/me");
    const Variable cycle("CYCLE", "{{date}}");
    const Variable empty("EMPTY", "");
    CHECK(value_of("folder", R"("~/{{ env:CYCLE }}/~")").value().text == "/home/me/{{date}}/~");

    const BackendConfig dated = load_probe(R"("path": "/{{date}}")").value().backend;
    CHECK(dated.uses_date);
    CHECK(dated.location().size() == 9);
    CHECK_FALSE(load_probe(R"("path": "/{{env:CYCLE}}")").value().backend.uses_date);

    check_refused(value_of("folder", R"("{{env:CAIRN_NEVER_SET}}")"), "'CAIRN_NEVER_SET' is not set");
    check_refused(value_of("folder", R"("{{env:EMPTY}}/a")"), "'EMPTY' is empty");
    check_refused(value_of("folder", R"("{{dat}}")"), "the nearest is 'date'");
    check_refused(value_of("folder", R"("{{date")"), "no }}");
    check_refused(value_of("folder", R"("{date}}")"), "no {{");
    check_refused(value_of("folder", R"("$SCRATCH/a")"), "write {{env:NAME}}");
    check_refused(value_of("folder", R"("/a/${CYCLE}")"), "write {{env:NAME}}");
    check_refused(value_of("folder", R"("/a/$CYCLE")"), "write {{env:NAME}}");
    check_refused(value_of("folder", R"("/a/run-$(date)/b")"), "write {{env:NAME}}");
    check_refused(value_of("folder", R"(" /a")"), "a space at one end");
    check_refused(value_of("folder", R"("/a\r/b")"), "carriage return");
    check_refused(value_of("folder", R"("~other/a")"), "your own home");
    for (const char* json : {R"("{{rank}}")", R"("{{pid}}")", R"("{{host}}")"}) {
        check_refused(value_of("folder", json), "all ranks share one store");
        check_refused(value_of("path", json), "all ranks share one store");
    }
}

TEST_CASE_FIXTURE(ConfigFixture, "{{scratch}} needs a value from the tool") {
    const std::string options = R"("path": "{{scratch}}/a", "inner": {"plugin": "probe", "options": {"path": "b"}})";
    check_refused(load_probe(options), "only for cairn-conformance");
    load_options.scratch = "/fresh";
    const BackendConfig backend = load_probe(options).value().backend;
    CHECK(backend.location() == "/fresh/a");
    CHECK(backend.uses_scratch);
    CHECK_FALSE(backend.children.at(0).uses_scratch);
}

TEST_CASE_FIXTURE(ConfigFixture, "files are this process's own, and a pattern for everyone's") {
    const Variable open_mpi("OMPI_COMM_WORLD_RANK", "5");
    const Variable slurm("SLURM_PROCID", "0");
    const Variable odd("ODD", "a*[b]");
    std::filesystem::create_directory(home + "/q?");
    file = home + "/q?/run.json";

    const OptionValue own = value_of("files", R"("{{env:ODD}}/r{{rank}}-{{pid}}\\*")").value();
    CHECK(own.text == home + "/q?/a*[b]/r5-" + std::to_string(getpid()) + "*");
    CHECK(own.detail == home + "/q\\?/a\\*\\[b]/r[0-9]*-[0-9]*\\*");

    const OptionValue wild = value_of("files", R"("/run/*.ngsr")").value();
    CHECK(wild.text.empty());
    CHECK(wild.detail == "/run/*.ngsr");

    load_options.rank = 7;
    CHECK(value_of("files", R"("/{{rank}}")").value().text == "/7");
}

TEST_CASE_FIXTURE(ConfigFixture, "PLUGIN:PATH and URLs") {
    const auto location = [](const std::string& store) { return load_config(store).value().backend.location(); };
    CHECK(location("probe:a:b") == (std::filesystem::current_path() / "a:b").string());
    CHECK(location("probe://bucket/prefix") == "probe://bucket/prefix");
    CHECK(location("probe:other://bucket") == "other://bucket");
    CHECK(location(CAIRN_PROBE_DIR "/libcairn-probe.so:/a") == "/a");
    CHECK(location("file:///data/a") == "/data/a");
    CHECK(location("memory:").empty());
    check_refused(load_config("file://data/a"), "not a URL");
    check_refused(load_config("file:"), "needs the option 'path'");
    check_refused(load_config("memory:a"), "takes no path");

    const auto with_password = load_config("probe://me:hunter2@bucket/a");
    check_refused(with_password, "password");
    CHECK_FALSE(mentions(with_password.error().message, "hunter2"));
}

} // namespace cairn::test
