#include "support/results.hpp"

#include <cairn/id_predicates.hpp>
#include <cairn/version.hpp>

using namespace cairn;

TEST_CASE("segments end at a colon or a dot, and match whole") {
    CHECK(primary_prefix("cat-1")("cat-1:cfe"));
    CHECK(primary_prefix("cat-1")("cat-1.0:cfe"));
    CHECK(primary_prefix("cat-1")("cat-1"));
    CHECK_FALSE(primary_prefix("cat-1")("cat-10:cfe"));
    CHECK(contains_segment("cfe")("cat-1.0:cfe:multi"));
    CHECK_FALSE(contains_segment("cf")("cat-1.0:cfe:multi"));
    CHECK(at_position(2, "cfe")("cat-1.0:cfe"));
    CHECK_FALSE(at_position(1, "cfe")("cat-1.0:cfe"));
    CHECK_FALSE(at_position(3, "")("cat-1.0:cfe"));
    CHECK(at_position(1, "")("cat-1:"));
}

TEST_CASE("exact_id and starts_with compare bytes") {
    const std::string with_nul("a\0b", 3);
    CHECK(exact_id(with_nul)(with_nul));
    CHECK_FALSE(exact_id(with_nul)("a"));
    CHECK(starts_with("cat-1")("cat-10"));
    CHECK_FALSE(starts_with("cat-10")("cat-1"));
}

TEST_CASE("combinators stop early, and take an empty predicate as every id") {
    int calls = 0;
    const IdPredicate counted = [&](const std::string&) { return ++calls > 0; };
    CHECK_FALSE(all_of({exact_id("a"), counted})("b"));
    CHECK(any_of({exact_id("a"), counted})("a"));
    CHECK(calls == 0);
    CHECK(all_of({})("a"));
    CHECK_FALSE(any_of({})("a"));
    CHECK(any_of({IdPredicate{}})("a"));
    CHECK_FALSE(not_fn(IdPredicate{})("a"));
    CHECK(not_fn(exact_id("a"))("b"));
}

TEST_CASE("the version constants are the project's") {
    CHECK(std::string(LIBRARY_VERSION_STRING) == CAIRN_PROJECT_VERSION);
    CHECK(std::to_string(LIBRARY_VERSION_MAJOR) + "." + std::to_string(LIBRARY_VERSION_MINOR) + "." +
              std::to_string(LIBRARY_VERSION_PATCH) ==
          CAIRN_PROJECT_VERSION);
}
