#include "engine.hpp"

namespace cairn::test {
namespace {

TEST_CASE("cairn prune previews, takes the config's policy, and refuses an empty one") {
    const Site site;
    site.run({.ranks = 2, .until = 4});
    const auto before = read_tree(site.folder / "store");
    expect(cairn_program({"prune", site.config()}), 2, "the policy is empty");
    expect(cairn_program({"prune", site.config(), "--keep-last", "0"}), 2, "the policy is empty");
    expect(cairn_program({"prune", site.config(), "--keep-last=-1"}), 2, "negative");
    expect(cairn_program({"prune", site.config(), "--keep-last", "1", "--dry-run"}), 0, "kept 1, would remove 3");
    CHECK(read_tree(site.folder / "store") == before);
    expect(cairn_program({"prune", site.config(R"("save": {"keep": {"last": 2}})")}), 0, "kept 2, removed 2, freed");
    CHECK(site.complete_steps() == Steps{3, 4});
    expect(cairn_program({"prune", "file:" + site.folder / "absent", "--keep-last", "1"}), 5, "absent");
}

TEST_CASE("cairn copy carries snapshots over, but not the manifests of one that lost records") {
    const Site from;
    const Site whole("ngsr", ngsr_files);
    const Ending saved = from.run({.ranks = 2, .until = 3});
    expect(cairn_program({"copy", from.config(), whole.config()}), 0, "copied");
    expect(cairn_program({"copy", from.config(), whole.config()}), 0, "copied 0 records");
    CHECK(whole.restore(3).cells == saved.cells);

    const Site rescued;
    from.damage(saved.cells[7]);
    expect(cairn_program({"copy", from.config(), rescued.config()}), 4,
           "left out the manifests of the snapshot of step 3");
    CHECK(rescued.restore(3).restored_step() == 2);
}

TEST_CASE("an interrupted cairn copy is neither a fresh start nor an older state") {
    for (const bool has_older : {false, true}) {
        const Site from;
        const Site to("ngsr", ngsr_files);
        from.run({.ranks = 2, .until = 1});
        if (has_older) expect(cairn_program({"copy", from.config(), to.config()}), 0, "copied");
        const Ending saved = from.run({.ranks = 2, .until = 3, .restores = true});
        expect(cairn_program({"copy", from.config(), to.config()}), 0, "copied");

        // The file only grows, so this is what a kill before the last cell leaves.
        const std::string file = to.folder / "store/0.ngsr";
        const std::string bytes = read_file(file);
        write_file(file, bytes.substr(0, bytes.rfind("NGSR", bytes.rfind("cell-"))));
        check_error(to.restore(2, R"({"if_missing": "start_fresh"})").result, Kind::Corrupted, "interrupted copy");

        expect(cairn_program({"copy", from.config(), to.config()}), 0, "already there");
        CHECK(to.restore(3).cells == saved.cells);
        expect(cairn_program({"diff", from.config(), to.config()}), 0, "no differences");
    }
}

TEST_CASE("a cairn copy of plain records that stops early is no fresh start") {
    const Site from;
    const Site to;
    from.put({"cell-0", 1, 3600, {'x'}, 1});
    from.put({"cell-1", 1, 3600, std::vector<char>(1'000'000), 1});
    const std::string program = CAIRN_BINARY_DIR "/bin/cairn";
    expect(run_program({"prlimit", "--fsize=500000", program, "copy", from.config(), to.config()}), 5, "too large");
    check_error(to.restore(1, R"({"if_missing": "start_fresh"})").result, Kind::NotFound, "other records");
}

TEST_CASE("a cairn copy of a store that has lost its only snapshot is no fresh start") {
    for (const bool loses_a_file : {false, true}) {
        CAPTURE(loses_a_file);
        const Site from;
        const Site to;
        const Ending saved = from.run({.ranks = 2, .until = 1});
        if (loses_a_file) std::filesystem::remove(from.file_of(saved.cells[7]));
        else from.damage(saved.cells[7]);
        expect(cairn_program({"copy", from.config(), to.config()}), 4, "left out the manifests");
        check_error(to.restore(2, R"({"if_missing": "start_fresh"})").result, Kind::NotFound, "cairn::set-aside:");
    }
}

TEST_CASE("cairn repair previews, names what was lost, deletes nothing, and lets a restore go on") {
    for (const std::string plugin : {"file", "hdf5"}) {
        if (!list_plugins().value().contains(plugin)) continue;
        CAPTURE(plugin);
        const Site site(plugin);
        const Ending saved = site.run({.ranks = 2, .until = 3});
        expect(cairn_program({"repair", site.config()}), 0, "no file is damaged");
        const std::string file = site.file_of(saved.cells[7]);
        site.damage(saved.cells[7]);
        const auto before = read_tree(site.folder / "store");
        const std::string damaged_bytes = read_file(file);

        expect(cairn_program({"repair", site.config(), "--dry-run"}), 4, "at risk: the snapshot of step 3");
        CHECK(read_tree(site.folder / "store") == before);
        check_error(site.restore().result, Kind::Corrupted);

        const Finished repaired = cairn_program({"repair", site.config()});
        expect(repaired, 0, "7 step 3");
        expect(repaired, 0, "lost: the snapshot of step 3");
        CHECK(read_file(file + ".damaged") == damaged_bytes);
        expect(cairn_program({"ls", site.config()}), 0, "cairn::set-aside:cairn::manifest:1");
        expect(cairn_program({"repair", site.config(), "--dry-run"}), 0, "no file is damaged");
        CHECK(site.restore(3).restored_step() == 2);
    }
}

TEST_CASE("cairn repair gives up a snapshot whose file was deleted, and never allows a fresh start") {
    const Site site;
    const Ending saved = site.run({.ranks = 2, .until = 1});
    std::filesystem::remove(site.file_of(saved.cells[1]));
    check_error(site.restore().result, Kind::Corrupted);
    expect(cairn_program({"repair", site.config()}), 0, "missing rank 1");
    check_error(site.restore(1, R"({"if_missing": "start_fresh"})").result, Kind::NotFound, "cairn::set-aside");
}

TEST_CASE("cairn repair leaves a file whose writer may be alive") {
    const Site site("ngsr", ngsr_files);
    site.run({.ranks = 2, .until = 3});
    const std::string file = site.folder / "store/1.ngsr";
    std::string bytes = read_file(file);
    bytes[bytes.rfind("NGSR")] = 'X';
    write_file(file, bytes);
    expect(cairn_program({"repair", site.config()}), 4, "--writers-stopped");
    CHECK(read_file(file) == bytes);
    expect(cairn_program({"repair", site.config(), "--writers-stopped"}), 0, "lost: the snapshot of step 3");
    CHECK(read_file(file) + read_file(file + ".cairn-torn-1") == bytes);
    CHECK(site.restore().restored_step() == 2);
}

TEST_CASE("cairn info tells a lost file from a killed save") {
    const Site site;
    const Ending saved = site.run({.ranks = 4, .until = 2});
    for (const int cell : {1, 2}) std::filesystem::remove(site.file_of(saved.cells[cell]));
    expect(cairn_program({"info", site.config()}), 4, "damaged: missing ranks 1-2");
    expect(cairn_program({"info", site.config(), "--json"}), 4,
           R"("state":"damaged","latest":false,"missing_ranks":[1,2])");
}

TEST_CASE("cairn info and cairn prune stop at a damaged snapshot only where a restart does") {
    const Site site;
    std::filesystem::remove(site.file_of(site.run({.ranks = 2, .until = 3}).cells[1]));
    const auto before = read_tree(site.folder / "store");
    CHECK_FALSE(mentions(cairn_program({"info", site.config()}).out, "(latest)"));
    CHECK_FALSE(mentions(cairn_program({"info", site.config(), "--json"}).out, R"("latest":true)"));
    expect(cairn_program({"prune", site.config(), "--keep-last", "1"}), 4, "is damaged: what rank 1 saved is gone");
    CHECK(read_tree(site.folder / "store") == before);

    site.run({.ranks = 2, .until = 1, .run = 2});
    expect(cairn_program({"info", site.config()}), 0, "complete (latest)");
    expect(cairn_program({"prune", site.config(), "--keep-last", "1"}), 0, "  damaged\n");
}

TEST_CASE("cairn verify and cairn copy fail where a file of the latest snapshot was deleted") {
    const Site site;
    const Cell older = site.run({.ranks = 2, .until = 1}).cells[1];
    const Cell latest = site.run({.ranks = 2, .until = 2, .restores = true}).cells[1];
    std::filesystem::remove(site.file_of(older));
    expect(cairn_program({"verify", site.config()}), 0, "no damage");
    std::filesystem::remove(site.file_of(latest));
    expect(cairn_program({"verify", site.config()}), 4, "is damaged: missing rank 1");
    expect(cairn_program({"copy", site.config(), Site().config()}), 4, "is damaged: missing rank 1");
}

Finished demo(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), CAIRN_BINARY_DIR "/bin/cairn-demo");
    return run_program(arguments);
}

TEST_CASE("the demo passes with only its store changed") {
    const TempFolder folder;
    const Finished first = demo({"file:" + folder / "store"});
    expect(first, 0, "incomplete, without rank");
    expect(first, 0, "hour 48  2015-12-03T00:00:00Z  restored from 4 processes");
    expect(first, 0, "identical");
    expect(demo({SQLITE_PLUGIN ":" + folder / "store.db"}), 0, "identical");
    expect(demo({"ngsr:" + folder / ngsr_files}), 0, "identical");
}

TEST_CASE("the demo refuses a store that it would harm or could not use") {
    const Site site;
    site.run({.until = 1});
    expect(demo({site.config()}), 1, "another simulation's snapshots");
    const Site imported;
    imported.put({"cat-1", 4, 0, {}});
    expect(demo({imported.config()}), 1, "another simulation's records");
    expect(demo({"memory:"}), 1, "keeps nothing");
    expect(demo({"absent.json"}), 2, "absent.json");
}

} // namespace
} // namespace cairn::test
