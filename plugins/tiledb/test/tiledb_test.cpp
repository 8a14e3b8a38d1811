#include "common/test/parts_suite.hpp"

#include <sched.h>

#include <tiledb/tiledb>

#include <cstdlib>

namespace cairn::test {

std::string plugin_name() {
    return "tiledb";
}

namespace {

/// Keeps the AWS SDK inside TileDB from the cloud's metadata service, however this program is started.
[[maybe_unused]] const bool offline = [] {
    ::setenv("AWS_EC2_METADATA_DISABLED", "true", 1);
    ::setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:9", 1);
    return ::unshare(CLONE_NEWNET) == 0; // Only root may.
}();

tiledb::Context own_tools() {
    return tiledb::Context(tiledb::Config(std::map<std::string, std::string>{{"vfs.s3.skip_init", "true"}}));
}

std::uint32_t count_fragments(const std::string& path) {
    const tiledb::Context context = own_tools();
    const tiledb::FragmentInfo fragments(context, path);
    fragments.load();
    return fragments.fragment_num();
}

TEST_CASE_FIXTURE(PartsStore, "each flush is one fragment, and compact makes one of them all") {
    const Store store = open(R"("compression": "zstd")");
    for (const std::int64_t step : {1, 2, 3}) {
        for (const char* id : {"a", "b"}) save(store, {state(id, step, id)}, Durability::relaxed).value();
        store->finalize().value();
    }
    CHECK(count_fragments(path) == 3);
    store->compact(Writers::may_be_running).value();
    CHECK(count_fragments(path) == 1);
    CHECK(listed(open()).size() == 6);
}

TEST_CASE_FIXTURE(PartsStore, "an array that TileDB's own tools have consolidated still reads and erases") {
    save(open(), {state("a", 1, "a1"), state("b", 1, "b1")}).value();
    save(open(), {state("a", 2, "a2")}).value();
    const tiledb::Context context = own_tools();
    tiledb::Config mode;
    mode["sm.mem.total_budget"] = "100000000"; // It fills all that it is given.
    SUBCASE("fragments") {}
    SUBCASE("commits") {
        mode["sm.consolidation.mode"] = "commits";
        mode["sm.vacuum.mode"] = "commits";
    }
    tiledb::Array::consolidate(context, path, &mode);
    CHECK(listed(open()) == Texts{"a1", "b1", "a2"});
    tiledb::Array::vacuum(context, path, &mode);

    open()->erase({{Filter{.id = "a", .last_step = 1}}}, Writers::stopped).value();
    CHECK(listed(open()) == Texts{"b1", "a2"});
    open()->compact(Writers::stopped).value();
    CHECK(listed(open()) == Texts{"b1", "a2"});
}

TEST_CASE_FIXTURE(PartsStore, "a fragment from a node whose clock is ahead is seen") {
    save(open(), {state("a", 1, "old")}).value();
    save(open(), {state("a", 2, "from the future")}).value();
    for (const char* place : {"/__commits/", "/__fragments/"}) {
        std::string newest;
        for (const auto& entry : std::filesystem::directory_iterator(path + place)) {
            newest = std::max(newest, entry.path().filename().string());
        }
        const std::string unique = newest.substr(newest.find('_', newest.find('_', 2) + 1));
        std::filesystem::rename(path + place + newest, path + place + ("__9000000000000_9000000000000" + unique));
    }
    CHECK(latest(open(), "a") == "from the future");
    open()->erase({{Filter{.first_step = 2}}}, Writers::stopped).value();
    CHECK(listed(open()) == Texts{"old"});
}

TEST_CASE_FIXTURE(PartsStore, "someone else's array is refused, and left alone") {
    const tiledb::Context context = own_tools();
    tiledb::Domain domain(context);
    domain.add_dimension(tiledb::Dimension::create<int>(context, "x", {{0, 9}}, 10));
    tiledb::ArraySchema schema(context, TILEDB_DENSE);
    schema.set_domain(domain).add_attribute(tiledb::Attribute::create<float>(context, "rain"));
    tiledb::Array::create(path, schema);

    const auto before = read_tree(path);
    check_error(save(open(), {state("a", 1, "x")}), Kind::IOError, "not a store of this plugin");
    check_error(find(open(), {"a"}), Kind::IOError, path);
    check_error(open()->exists(), Kind::IOError);
    check_error(open()->erase({{Filter{}}}, Writers::stopped), Kind::IOError);
    CHECK(read_tree(path) == before);
}

TEST_CASE_FIXTURE(PartsStore, "a stray file that TileDB would stumble on is named") {
    write_file(path + "/lost+found/x", "");
    check_error(save(open(), {state("a", 1, "x")}), Kind::IOError, "lost+found");
    std::filesystem::remove_all(path);
    save(open(), {state("a", 1, "x")}).value();
    write_file(path + "/README", "");
    check_error(find(open(), {"a"}), Kind::IOError, "README");
}

TEST_CASE_FIXTURE(PartsStore, "settings reach TileDB") {
    save(open(R"("settings": {"vfs.file.posix_directory_permissions": "700"})"), {state("a", 1, "x")}).value();
    const std::filesystem::directory_iterator fragment(path + "/__fragments");
    CHECK(fragment->status().permissions() == std::filesystem::perms::owner_all);
    check_error(guarded([&] { open(R"("settings": {"sm.check_coord_dups": "perhaps"})"); }), Kind::IOError, "bool");
}

TEST_CASE("a cloud URI is refused unless the config allows instance credentials") {
    const TempFolder folder;
    write_file(folder / "config.json", R"({"backend": {"plugin": "tiledb", "options": {
        "path": "azure://box/run", "settings": {"vfs.azure.blob_endpoint": "http://127.0.0.1:9"}}}})");
    check_error(open_backend(folder / "config.json"), Kind::IOError, "instance_credentials");
}

TEST_CASE("an array may be at a URI") {
    const Store store = open_store("tiledb:mem://checkpoints");
    CHECK_FALSE(store->exists().value());
    for (const std::int64_t step : {1, 2}) save(store, {state("a", step, std::to_string(step))}).value();
    store->erase({{Filter{.first_step = 2}}}, Writers::may_be_running).value();
    CHECK(listed(store) == Texts{"1"});
    save(store, {state("a", 3, "3")}).value();
    CHECK(store->compact(Writers::may_be_running).value().files_added == 1);
    CHECK(listed(store) == Texts{"1", "3"});
}

} // namespace
} // namespace cairn::test
