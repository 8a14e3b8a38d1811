// The commands that work on two stores.
#include "cli_fixture.hpp"

#include <algorithm>
#include <random>

namespace cairn::test {

TEST_CASE_FIXTURE(CliFixture, "copy keeps all five fields, and a second run changes no byte") {
    const std::vector<Record> records{{"zero", 1, 2, bytes("epoch 0"), 0},
                                      {std::string("a\0b", 3), INT64_MIN, INT64_MAX, {}, -7},
                                      {"", 5, 6, std::vector<char>(3 << 20, 'x'), INT64_MAX}};
    save("ngsr:from", records);
    expect(run({"copy", "ngsr:from", "file:to"}), 0, "copied 3 records");
    expect(run({"copy", "file:to", "ngsr:back"}), 0, "copied 3 records");
    for (const Record& record : records) {
        CHECK(open("ngsr:back")->reader().value()->find_latest(record.id).value() == record);
    }

    const auto before = read_tree(folder.path());
    for (const char* from : {"ngsr:from", "file:to", "ngsr:back"}) {
        for (const char* to : {"file:to", "ngsr:back"}) expect(run({"copy", from, to}), 0, "copied 0 records");
    }
    CHECK(read_tree(folder.path()) == before);
}

TEST_CASE_FIXTURE(CliFixture, "an empty store copies to an empty store") {
    write_file(folder / "empty", "");
    expect(run({"copy", "ngsr:empty", "file:to"}), 0, "copied 0 records");
    CHECK(output_of({"ls", "file:to"}).empty());
}

TEST_CASE_FIXTURE(CliFixture, "after a copy the target answers as the source does, whatever part of it was there") {
    // So few steps and times that most versions tie.
    std::mt19937 random(1);
    std::vector<Record> source;
    std::vector<Record> target;
    for (int id = 0; id < 200; ++id) {
        for (int write = 0; write < 6; ++write) {
            const auto pick = [&] { return static_cast<std::int64_t>(random() % 3); };
            source.push_back({std::to_string(id), pick(), pick(), bytes(std::to_string(write)), pick() / 2});
            if (pick() > 0) target.push_back(source.back());
        }
    }
    std::shuffle(target.begin(), target.end(), random);
    save("file:from", source);

    for (const std::string to : {"file:to", "ngsr:to.ngsr"}) {
        save(to, target);
        expect(run({"diff", "file:from", to}), 1);
        expect(run({"copy", "file:from", to}), 0, "replaced other bytes");
        const auto expected = open("file:from")->reader().value();
        const auto actual = open(to)->reader().value();
        for (const Record& record : source) {
            const std::string& id = record.id;
            const std::int64_t time = record.simulation_timestamp;
            REQUIRE(actual->find_latest(id).value() == expected->find_latest(id).value());
            REQUIRE(actual->find_at_step(id, record.time_step).value() ==
                    expected->find_at_step(id, record.time_step).value());
            REQUIRE(actual->find_at_simulation_timestamp(id, time).value() ==
                    expected->find_at_simulation_timestamp(id, time).value());
        }
        expect(run({"copy", "file:from", to}), 0, "copied 0 records");
        expect(run({"diff", "file:from", to}), 0, "no differences");
    }
}

TEST_CASE_FIXTURE(CliFixture, "diff names each kind of difference") {
    const Record same("same", 1, 0, bytes("x"), 1);
    const Record tie_a("tie", 1, 0, bytes("a"), 1);
    const Record tie_b("tie", 1, 60, bytes("b"), 1);
    save("file:a", {same, tie_a, tie_b, {"left", 1, 0, {}, 1}, {"both", 1, 0, bytes("x"), 1}});
    save("ngsr:b", {tie_b, tie_a, same, {"right", 1, 0, {}, 1}, {"both", 1, 0, bytes("y"), 1}});
    const std::string text = expect(run({"diff", "file:a", "ngsr:b"}), 1, "4 differences");
    CHECK(mentions(text, "only in A: left step 1 time 1970-01-01T00:00:00Z epoch 1\n"));
    CHECK(mentions(text, "only in B: right "));
    CHECK(mentions(text, "payload differs: both "));
    CHECK(mentions(text, "order differs: tie "));
}

TEST_CASE_FIXTURE(CliFixture, "copy saves what is whole in a damaged store") {
    save("file:s", {{"a", 1, 1, bytes("first")}, {"b", 1, 1, bytes("MARKER")}, {"c", 1, 1, bytes("last")}});
    damage("MARKER");
    expect(run({"copy", "file:s", "file:saved"}), 4, "copied 2 records");
    CHECK(output_of({"get", "file:saved", "c"}) == "last");
    expect(run({"verify", "file:saved"}), 0, "no damage found in 2 records");
}

} // namespace cairn::test
