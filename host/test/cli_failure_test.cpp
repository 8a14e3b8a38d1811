// Bad input: each kind has its own message and exit code, and changes nothing.
#include "cli_fixture.hpp"

namespace cairn::test {

TEST_CASE_FIXTURE(CliFixture, "bad input changes no byte of any store") {
    save("file:good", {{"a", 1, 1, bytes("state")}});
    save("file:damaged", {{"b", 1, 1, bytes("MARKER")}, {"c", 1, 1, bytes("whole")}});
    damage("MARKER");
    write_file(folder / "foreign", "someone's notes, which are longer than the prefix of a record");
    write_file(folder / "broken.json", R"({"backend": {"plugin": "file", "options": {"path": "good"})");
    write_file(folder / "typo.json", R"({"backend": {"plugin": "file", "options": {"paht": "good"}}})");
    write_file(folder / "kept", "an earlier result");
    const auto before = read_tree(folder.path());

    const auto put = [](const char* store, const char* step = "2", const char* time = "0") {
        return Words{"put", store, "a", "--step", step, "--time", time};
    };
    struct Row {
        Words words;
        int status;
        std::string message;
    };
    const std::vector<Row> rows{
        {{}, 2, "name a command"},
        {{"list"}, 2, "no command 'list'"},
        {{"ls"}, 2, "STORE is required"},
        {{"ls", "file:good", "--jsno"}, 2, "--jsno"},
        {{"ls", "good"}, 2, "is a folder"},
        {{"get", "file:good", "a", "--step", "1", "--time", "1"}, 2, "not both"},
        {{"get", "file:good", "a", "--step", "1", "--step", "2"}, 2, "--step"},
        {{"put", "file:good", "a", "--step", "2"}, 2, "--time is required"},
        {{"put", "file:good", "cairn::x", "--step", "2", "--time", "0"}, 2, "reserved"},
        {{"put", "file:new", "a", "--step", "2", "--time", "0", "absent"}, 5, "read absent: No such file"},
        {{"put", "file:new", "a", "--step", "2", "--time", "0", "good"}, 5, "read good: Is a directory"},
        {put("broken.json"), 2, "line 1, column"},
        {put("typo.json"), 2, "unknown key 'paht'"},
        {put("flie:good"), 2, "no plugin 'flie'"},
        {put("probe-future:good"), 2, "ABI version"},
        {put("file:new/{{rank}}"), 2, "share one store"},
        {put("file:new", "2.5"), 2, "not a whole number"},
        {put("file:new", "2", "2015-02-30"), 2, "no day 30"},
        {put("file:new", "2", "01/02/2015"), 2, "year must come first"},
        {put("file:new", "2", "2015120106"), 2, "2015-12-01T06:00:00Z for the date, or @2015120106"},
        {put("file:new", "2", "20151201"), 2, "reads both"},
        {put("file:foreign"), 5, "foreign"},
        {{"check", "file:foreign"}, 5, "foreign"},
        {{"copy", "file:good", "file:foreign"}, 5, "foreign"},
        {{"copy", "file:good", "typo.json"}, 2, "unknown key"},
        {{"get", "file:absent", "a"}, 5, folder / "absent"},
        {{"ls", "file:absent"}, 5, folder / "absent"},
        {{"info", "ngsr:absent"}, 5, folder / "absent"},
        {{"verify", "file:absent"}, 5, folder / "absent"},
        {{"compact", "file:absent"}, 5, folder / "absent"},
        {{"diff", "file:good", "file:absent"}, 5, folder / "absent"},
        {{"copy", "file:absent", "file:new"}, 5, folder / "absent"},
        {{"copy", "ngsr:absent*", "file:new"}, 5, folder / "absent"},
        {{"copy", "ngsr:foreign", "file:new"}, 4, "foreign"},
        {{"get", "file:good", "b", "-o", "kept"}, 3, "no such record"},
        {{"get", "file:damaged", "b", "-o", "kept"}, 4, "damaged"},
        {{"verify", "file:damaged"}, 4, "damaged: b step 1"},
        {{"diff", "file:good", "file:damaged"}, 4, "damaged"},
        {{"copy", "file:good", "file:damaged"}, 4, "nothing was copied"},
    };
    for (const Row& row : rows) {
        expect(run(row.words, "payload"), row.status, row.message);
        INFO(row.message);
        REQUIRE(read_tree(folder.path()) == before);
    }
}

TEST_CASE_FIXTURE(CliFixture, "output that cannot be written is an error") {
    save("file:s", {{"small", 1, 1, bytes("state")}, {"large", 1, 1, std::vector<char>(100'000)}});
    write_file(folder / "kept", "an earlier result");
    const auto before = read_tree(folder.path());
    for (const std::string words : {"get file:s small", "get file:s large", "ls file:s", "info file:s", "--version"}) {
        expect(shell("$0 " + words + " >/dev/full"), 5, "write standard output: No space left");
    }
    expect(run({"get", "file:s", "small", "-o", "/dev/full"}), 5, "write /dev/full: No space left");
    expect(run({"get", "file:s", "small", "-o", "absent/out"}), 5, "write absent/out: No such file");
    expect(shell("ulimit -f 8; $0 get file:s large -o kept"), 5, "write kept: File too large");
    CHECK(read_tree(folder.path()) == before);
}

TEST_CASE_FIXTURE(CliFixture, "a closed standard stream is never mistaken for a store's file") {
    save("file:s", {{"a", 1, 1, bytes("state")}});
    expect(shell("$0 put file:s b --step 1 --time 0 <&-"), 5, "read standard input");
    expect(shell("$0 copy file:s ngsr:to >&- 2>&-"), 5);
    expect(run({"diff", "file:s", "ngsr:to"}), 0);
}

} // namespace cairn::test
