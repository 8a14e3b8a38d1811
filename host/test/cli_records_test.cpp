// The commands that work on one store.
#include "cli_fixture.hpp"

#include <algorithm>

namespace cairn::test {

TEST_CASE_FIXTURE(CliFixture, "put, then get by step, by time and latest") {
    const std::string binary("a\0\xff\n", 4);
    write_file(folder / "state.bin", binary);
    for (const std::string store : {"file:a/b", "ngsr:a/b.ngsr"}) {
        output_of({"put", store, "cat-1", "--step", "24", "--time", "2015-12-02", "state.bin"});
        output_of({"put", store, "cat-1", "--step", "-1", "--time", "-60"}, "early");
        CHECK(output_of({"get", store, "cat-1"}) == binary);
        CHECK(output_of({"get", store, "cat-1", "--step", "-1"}) == "early");
        CHECK(output_of({"get", store, "cat-1", "--time", "2015/12/01 18:00-06:00"}) == binary);
        CHECK(output_of({"get", store, "cat-1", "--time", "@-60", "-o", "out"}).empty());
        CHECK(read_file(folder / "out") == "early");
        expect(run({"get", store, "cat-1", "--step", "25"}), 3, "step 24 (2015-12-02T00:00:00Z)");
        expect(run({"get", store, "cat-2"}), 3, "no record has that id");
    }
}

TEST_CASE_FIXTURE(CliFixture, "an id is taken as typed") {
    for (const std::string id : {"", "ls", "[a,b]", "--step", "a=b", "%%", "{}", "../x", "\xff\n"}) {
        CAPTURE(id);
        output_of({"put", "file:s", "--step", "1", "--time", "0", "--", id}, "of " + id);
        CHECK(text_of(open("file:s")->reader().value()->find_latest(id).value()) == "of " + id);
        CHECK(output_of({"get", "file:s", "--", id}) == "of " + id);
    }
}

TEST_CASE_FIXTURE(CliFixture, "empty payloads, and long ones from a pipe") {
    output_of({"put", "file:s", "empty", "--step", "1", "--time", "0"});
    expect(shell("$0 get file:s empty -o out && test -f out -a ! -s out"), 0);
    expect(shell("seq 700000 | $0 put file:s long --step 1 --time 0 && cmp <(seq 700000) <($0 get file:s long)"), 0);
}

TEST_CASE_FIXTURE(CliFixture, "ls filters, and escapes what it prints") {
    save("file:s", {{"a", 1, 10, bytes("x"), 5},
                    {"a", 2, 20, bytes("xy"), 6},
                    {"b\x1b\"é\xc2\x85", 2, 20, {}, 6},
                    {"c\xff", 3, 30, {}, 6}});
    const auto listed = [&](Words filters) {
        filters.insert(filters.begin(), {"ls", "file:s", "--json"});
        return output_of(filters);
    };
    const auto count = [](const std::string& text) { return std::count(text.begin(), text.end(), '\n'); };
    CHECK(listed({"--id", "a", "--step", "2"}) == R"({"id":"a","step":2,"time":20,"epoch":6,"bytes":2})"
                                                  "\n");
    CHECK(mentions(listed({"--prefix", "b"}), R"("id":"b\u001b\"é\u0085","step")"));
    CHECK(mentions(listed({"--first-step", "3"}), R"("id":"c\ufffd","id_hex":"63ff")"));
    CHECK(count(listed({})) == 4);
    CHECK(count(listed({"--last-step", "2"})) == 3);
    CHECK(count(listed({"--time", "20"})) == 2);
    CHECK(count(listed({"--epoch", "5"})) == 1);
    CHECK(count(listed({"--id", ""})) == 0);
    expect(run({"ls", "file:s"}), 0, "b\\x1b\"é\\xc2\\x85\n");
}

TEST_CASE_FIXTURE(CliFixture, "info counts an id once at each step") {
    save("file:s",
         {{"a", 2, 20, bytes("x"), 5}, {"a", 2, 20, bytes("xy"), 6}, {"b", 2, 21, {}, 6}, {"a", 1, 10, {}, 5}});
    expect(run({"info", "file:s"}), 0, "2 steps, 4 records, 3 B");
    const std::string json = output_of({"info", "file:s", "--json"});
    CHECK(mentions(json, R"("steps":[{"step":1,)"));
    CHECK(mentions(json, R"({"step":2,"time":20,"last_time":21,"ids":2,"records":3,"bytes":3)"));
}

TEST_CASE_FIXTURE(CliFixture, "check shows resolved locations, hides secrets and creates nothing") {
    write_file(folder / "run.json", R"({"backend": {"plugin": "probe", "options": {"token": "hunter2",
        "extra": {"key": "hunter2"}}}})");
    CHECK_FALSE(mentions(expect(run({"check", "run.json"}), 0, "token: (hidden)"), "hunter2"));
    expect(run({"check", "file:s"}), 0, folder / "s does not exist yet");
    write_file(folder / "run.json", R"({"backend": {"plugin": "file", "options": {"path": "s"}},
        "save": {"keep": {"daily": 7}}, "restore": {"at": {"time": "1998-03-06T01:00+01:00"}}})");
    CHECK(mentions(expect(run({"check", "run.json"}), 0, "daily 7"), "restores: 1998-03-06T00:00:00Z"));
    CHECK(read_tree(folder.path()).size() == 1);
    save("file:s", {{"a", 1, 1, {}}});
    expect(run({"check", "file:s"}), 0, "exists, and opens");
}

TEST_CASE_FIXTURE(CliFixture, "plugins, help and the version") {
    expect(run({"plugins"}), 0, "probe      Logs its options");
    expect(run({"plugins"}), 0, "probe-future UNUSABLE");
    expect(run({"plugins", "probe"}), 0, "codec: none|zstd|lz4, default none");
    expect(run({"plugins", "file"}), 0, "checksummed");
    expect(run({"--version"}), 0, "cairn 0.");
    expect(run({"--help"}), 0, "Exit codes");
    for (const std::string name :
         {"plugins", "check", "put", "get", "ls", "info", "copy", "diff", "verify", "repair", "compact", "bench"}) {
        expect(run({name, "--help"}), 0, "  cairn " + name + " ");
    }
}

TEST_CASE_FIXTURE(CliFixture, "compact keeps every version") {
    for (int step = 0; step < 4; ++step) {
        for (const char* store : {"file:s", "file:twin"}) save(store, {{"a", step, step, bytes("state"), 1}});
    }
    const std::size_t files_before = read_tree(folder / "s").size();
    expect(run({"compact", "file:s", "--writers-stopped"}), 0, "merged 4 files");
    CHECK(read_tree(folder / "s").size() < files_before);
    expect(run({"diff", "file:s", "file:twin"}), 0);
}

TEST_CASE_FIXTURE(CliFixture, "bench times each job, and leaves the storage as it was") {
    output_of({"put", "file:real", "a", "--step", "1", "--time", "@0"}, "mine");
    write_file(folder / "memory.json", R"({"backend": {"plugin": "memory"}})");
    const auto before = read_tree(folder.path());
    for (const char* store : {"file:real", "file:not/yet/{{scratch}}", "ngsr:rank{{rank}}.ngsr", "memory.json"}) {
        CAPTURE(store);
        const std::string rows = output_of({"bench", store, "--ids", "100", "--steps", "2", "--json"});
        CHECK(mentions(rows, R"({"job":"save-each")"));
        CHECK(mentions(rows, R"("records":100,"bytes":102400})"));
        CHECK(read_tree(folder.path()) == before);
    }
    expect(run({"bench", "file:real", "--ids", "0"}), 2, "--ids must be from 1");
    expect(run({"bench", "probe://place/real?mode=fast"}), 2, "a scratch store cannot be put beside");
}

} // namespace cairn::test
