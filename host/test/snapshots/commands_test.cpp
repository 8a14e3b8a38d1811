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

TEST_CASE("cairn info tells a lost file from a killed save") {
    const Site site;
    const Ending saved = site.run({.ranks = 4, .until = 2});
    for (const int cell : {1, 2}) std::filesystem::remove(site.file_of(saved.cells[cell]));
    expect(cairn_program({"info", site.config()}), 0, "damaged: missing ranks 1-2");
    expect(cairn_program({"info", site.config(), "--json"}), 0,
           R"("state":"damaged","latest":false,"missing_ranks":[1,2])");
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
    expect(demo({"memory:"}), 1, "keeps nothing");
    expect(demo({"absent.json"}), 2, "absent.json");
}

} // namespace
} // namespace cairn::test
