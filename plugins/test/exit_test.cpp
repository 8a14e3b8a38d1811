#include "common/test/store.hpp"
#include "support/process.hpp"

#include <cairn/config.hpp>

namespace cairn::test {

TEST_CASE("a backend that a global holds past main still stores its relaxed commits") {
    const auto built = list_plugins().value();
    const std::vector<std::pair<std::string, std::string>> subjects{{"file", ""},
                                                                    {"file", R"("compression": "zstd")"},
                                                                    {"file", R"("compression": "lz4")"},
                                                                    {"ngsr", ""},
                                                                    {"hdf5", ""},
                                                                    {"tiledb", ""}};
    REQUIRE(built.contains("file"));
    for (const auto& subject : subjects) {
        if (!built.contains(subject.first)) continue;
        const TempFolder folder;
        const Store store = open_store(folder, subject.first, subject.second);
        const Finished engine = run_program({CAIRN_BINARY_DIR "/test/forgetful-engine", folder / "config.json"});
        INFO(subject.first, " ", subject.second, ": ", engine.err);
        CHECK(engine.status == 0);
        CHECK(listed(store) == Texts{"strict", "relaxed", "relaxed", "relaxed"});
    }
}

} // namespace cairn::test
