#include "config_fixture.hpp"

namespace cairn::test {

TEST_CASE_FIXTURE(ConfigFixture, "a config reads the same however it was saved") {
    for (const char* text : {
             R"({"backend":{"plugin":"probe","options":{"path":"a"}}})",
             "\xef\xbb\xbf{\r\n\"backend\": {\"plugin\": \"probe\",\r\n\"options\": {\"path\": \"a\"}}\r\n}\r\n",
             "// first\n{\"backend\": /* b */ {\"options\": {\"path\": \"a\", /**/ }, \"plugin\": \"probe\",}, // c\n}",
             "{\"backend\":{\"plugin\":\"probe\",\"options\":{\"path\":\"a\"}}} // no newline after this",
             "{\"backend\":{\"plugin\":\"probe\",\"options\":{\"path\":\"a\"}}}\n/* caf\xe9 */\n// two\n",
             R"({"$schema":"x","plugin_paths":["lib",],"b\u0061ckend":{"plugin":"probe","options":{"path":".\/a"}}})",
         }) {
        CAPTURE(text);
        CHECK(load(text).value().backend.location() == home + "/a");
    }
}

TEST_CASE_FIXTURE(ConfigFixture, "a wrong key is named, with its place and the nearest valid one") {
    check_refused(load(R"({"bakend": {}})"), "run.json: unknown key 'bakend'; the nearest is 'backend'");
    check_refused(load(R"({"backend": {"Plugin": 1}})"),
                  "run.json: backend: unknown key 'Plugin'; the nearest is 'plugin'");
    check_refused(load_probe(R"("inner": {"plugin": "probe", "options": {"bufer": 1}})"),
                  "backend.options.inner.options: unknown key 'bufer'; the nearest is 'buffer'");
    check_refused(load_probe(R"("path": "a", "p\u0061th": "b")"), "backend.options: the key 'path' is repeated");
    check_refused(load("{}"), "the key 'backend' is missing");
    check_refused(load(R"({"backend": {"plugin": "file"}})"), "backend: the plugin 'file' needs the option 'path'");
    check_refused(load(R"({"backend": "file"})"), "backend: expected an object in { }, but found text");
    check_refused(load(R"({"plugin_paths": ["a", 3]})"), "plugin_paths[1]: expected text");
    check_refused(load(R"({"\u001b[2J": 1})"), "'\\x1b[2J'");
}

TEST_CASE_FIXTURE(ConfigFixture, "a syntax error gives its line and column, and not its text") {
    const auto broken = load("{\n  \"é\": \"hunter2\" \"b\": 2\n}");
    check_refused(broken, "run.json: line 2, column 18");
    CHECK_FALSE(mentions(broken.error().message, "hunter2"));
    check_refused(load(""), "ends before");
    check_refused(load("{\"backend\": {"), "ends before");
    check_refused(load("{}\n{}"), "line 2, column 1: there is more text");
    check_refused(load(std::string("\xff\xfe{\0}\0", 6)), "not UTF-8");
}

TEST_CASE_FIXTURE(ConfigFixture, "a config past a limit is refused") {
    const std::string valid = R"({"backend": {"plugin": "probe"}})";
    CHECK(load(valid + std::string((1U << 20U) - valid.size(), ' ')).has_value());
    check_refused(load(valid + std::string(1U << 20U, ' ')), "1 MiB");
    check_refused(load(std::string(32, '[') + std::string(32, ']')), "expected an object");
    check_refused(load(std::string(33, '[') + std::string(33, ']')), "32 levels");
    check_refused(load_config(home), "is a folder");
    check_refused(load_config(home + "/absent.json"), "does not exist");
}

TEST_CASE_FIXTURE(ConfigFixture, "numbers, sizes and durations arrive typed") {
    struct Row {
        const char* name;
        const char* json;
        std::int64_t number;
    };
    for (const Row& row : {Row{"retries", "-3", -3},
                           {"retries", "\"7\"", 7},
                           {"retries", "1e3", 1000},
                           {"retries", "9223372036854775807", INT64_MAX},
                           {"verbose", "true", 1},
                           {"verbose", "\"False\"", 0},
                           {"buffer", "4096", 4096},
                           {"buffer", "\"64MiB\"", 64 << 20},
                           {"buffer", "\"1.5 gb\"", 1'500'000'000},
                           {"age", "\"250ms\"", 250},
                           {"age", "\"1h 30m\"", 5'400'000},
                           {"age", "\"2 days\"", 172'800'000},
                           {"age", "0", 0}}) {
        CAPTURE(row.json);
        CHECK(value_of(row.name, row.json).value().number == row.number);
    }
    CHECK(value_of("codec", "\"ZSTD\"").value().text == "zstd");
}

TEST_CASE_FIXTURE(ConfigFixture, "a value that could be misread is refused") {
    for (const char* json : {"1.5", "\"1,000\"", "9223372036854775808", "true"}) {
        check_refused(value_of("retries", json), "backend.options.retries: ");
    }
    for (const char* json : {"\"64M\"", "-1", "\"1,5GiB\"", "\"99999999TiB\"", "\"\"", "\"MiB\"", "\"1.2.3MB\""}) {
        check_refused(value_of("buffer", json), "is not a size");
    }
    for (const char* json : {"30", "\"1h30\"", "\"-1s\"", "\"1y\""})
        check_refused(value_of("age", json), "not a duration");
    check_refused(value_of("age", "\"1M\""), "ambiguous");
    check_refused(value_of("codec", "\"zsdt\""), "the nearest is 'zstd'");
    check_refused(value_of("verbose", "null"), "found null");
    check_refused(value_of("label", R"("a\u0000b")"), "NUL");
}

TEST_CASE_FIXTURE(ConfigFixture, "a plugin and its child get their values, the access and the log") {
    const Variable token("PROBE_TOKEN", "hunter2");
    const Config config = load_probe(R"("token": "<{{env:PROBE_TOKEN}}>", "extra": {"a": 1, "b": "x"},
                                        "inner": {"plugin": "probe", "options": {"codec": "lz4", "buffer": 1}})")
                              .value();
    std::string log;
    set_log([&](std::string_view line) { log.append(line) += '\n'; });
    const auto opened = open_backend(config.backend, Access::read_only);
    set_log({});
    CHECK(opened.has_value());
    CHECK(log == "ro token=<hunter2>,,0\nro codec=none,,0\nro buffer=,,67108864\nro extra=1,a,0\nro extra=x,b,0\n"
                 "ro inner=,,0\nro codec=lz4,,0\nro buffer=,,1\n");
}

TEST_CASE_FIXTURE(ConfigFixture, "a variable is written the same way in a path and in other text") {
    const Variable token("PROBE_TOKEN", "hunter2");
    CHECK(value_of("token", R"("{{a}} {{ env:PROBE_TOKEN }} {{{env:PROBE_TOKEN}}")").value().text ==
          "{{a}} hunter2 {hunter2");
    check_refused(value_of("token", R"("{{ env:PROBE_TOKEN")"), "no }}");
}

TEST_CASE("a log that throws harms nobody") {
    int calls = 0;
    set_log([&](std::string_view) { throw ++calls; });
    write_log("one");
    write_log("two");
    set_log({});
    CHECK(calls == 2);
}

TEST_CASE("each config of a local backend saves and restores") {
    std::vector<std::string> names{"file", "memory", "ngsr"};
    if (CAIRN_HAS_HDF5) names.emplace_back("hdf5");
    for (const std::string& name : names) {
        CAPTURE(name);
        const TempFolder folder;
        write_file(folder / "run.json", read_file(CAIRN_SOURCE_DIR "/configs/" + name + ".json"));
        CHECK(load_config(folder / "run.json").value().backend.plugin.table->name == name);

        const Record record("cat-1", 2, 3, bytes("state"), 4);
        auto backend = open_backend(folder / "run.json").value();
        backend->with_writer({}, Durability::strict, [&](Writer& writer) { return writer.write(record); }).value();
        if (backend->traits().capabilities.has(Capability::persistent)) {
            backend = open_backend(folder / "run.json", Access::read_only).value();
        }
        CHECK(backend->reader().value()->find_latest("cat-1").value() == record);
    }
}

} // namespace cairn::test
