#include "config_fixture.hpp"
#include "support/process.hpp"

namespace cairn::test {

TEST_CASE_FIXTURE(ConfigFixture, "each way of not loading has its own message, with the path tried") {
    write_file(home + "/libcairn-text.so", std::string(100, 'x'));
    const std::vector<std::pair<std::string, std::string>> reasons{
        {"absent", "libcairn-absent.so is not in " + home + ", " CAIRN_PROBE_DIR},
        {"prob", "the nearest is 'probe'"},
        {"probe-needy", "libprobe-dependency.so: cannot open shared object file"},
        {"probe-unresolved", "undefined symbol: probe_dependency"},
        {"probe-no-entry", "undefined symbol: cairn_plugin_entry"},
        {"probe-future", "built for ABI version 99, and this host has version 1"},
        {"probe-short", "shorter than the core"},
        {"probe-incomplete", "lacks a name or one of the core functions"},
        {"text", "invalid ELF header"}};
    for (const auto& [name, reason] : reasons) {
        const auto plugin = load_plugin(name, std::vector{home});
        check_refused(plugin, reason);
        check_refused(plugin, "libcairn-" + name + ".so");
    }
    check_refused(load_plugin(home + "/gone.so"), home + "/gone.so: cannot open shared object file");
}

TEST_CASE_FIXTURE(ConfigFixture, "plugin_paths come first, then the variable, then the installation") {
    for (const std::string place : {"/lib", "/variable"}) {
        write_file(home + place + "/libcairn-memory.so", read_file(CAIRN_PROBE_DIR "/libcairn-probe.so"));
    }
    CHECK(load_plugin("memory").value().table->name == std::string("memory"));

    const Variable variable("CAIRN_PLUGIN_PATH", ("/absent:" + home + "/variable").c_str());
    CHECK(load_plugin("memory").value().file == home + "/variable/libcairn-memory.so");
    CHECK(list_plugins().value().at("memory") == home + "/variable/libcairn-memory.so");
    for (const char* text : {R"({"plugin_paths": ["lib"], "backend": {"plugin": "memory"}})",
                             R"({"backend": {"plugin": "lib/libcairn-memory.so"}})"}) {
        CHECK(load(text).value().backend.plugin.file == home + "/lib/libcairn-memory.so");
    }
}

TEST_CASE("the working folder is never searched") {
    const Variable empty_entries("CAIRN_PLUGIN_PATH", "::");
    Child child([] {
        std::filesystem::current_path(CAIRN_PROBE_DIR);
        if (load_plugin("probe")) throw std::runtime_error("it was loaded from the working folder");
        load_plugin("./libcairn-probe.so").value();
    });
    CHECK(child.wait() == 0);
}

} // namespace cairn::test
