#include "support/results.hpp"

#include <cairn/bmi.hpp>
#include <cairn/snapshot/manifest.hpp>

#include <cstring>
#include <stdexcept>

namespace cairn::test {
namespace {

std::vector<char> saved(const Participant& participant) {
    std::vector<char> scratch;
    const std::span<const char> state = participant.save(scratch);
    return {state.begin(), state.end()};
}

/// Has the method names of BMI's C++ class, and logs the calls.
struct CppModel {
    std::string prefix;
    std::string failing_call = {};
    double level = 0;
    std::string calls = {};

    std::string enter(const std::string& verb, const std::string& name) {
        if (!name.starts_with(prefix + "serialization_")) throw std::runtime_error("unknown variable");
        std::string part = name.substr(name.rfind('_') + 1);
        calls += verb + part + ",";
        if (verb + part == failing_call) throw std::runtime_error("refused");
        return part;
    }
    std::string GetVarUnits(const std::string& name) const {
        if (prefix.empty()) throw std::runtime_error("unknown variable");
        if (name.ends_with("size")) return "bytes";
        return name.ends_with("state") ? "ngen::opaque" : "ngen::trigger";
    }
    void GetValue(const std::string& name, void* out) {
        if (enter("get ", name) == "size") *static_cast<std::int32_t*>(out) = sizeof level;
        else std::memcpy(out, &level, sizeof level);
    }
    void SetValue(const std::string& name, void* in) {
        if (enter("set ", name) == "state") std::memcpy(&level, in, sizeof level);
    }
};

TEST_CASE("a C++ BMI model is saved and restored in either dialect") {
    for (const char* prefix : {"ngen::", ""}) {
        CppModel before{prefix, "", 2.5};
        CppModel after{prefix};
        bmi_participant(after).restore(saved(bmi_participant(before)));
        CHECK(after.level == 2.5);
        CHECK(before.calls == "set create,get size,get state,set free,");
        CHECK(after.calls == "set size,set state,");
    }
}

TEST_CASE("a failed BMI save still frees, and names the call") {
    CppModel model{"ngen::", "get state"};
    check_error(guarded([&] { saved(bmi_participant(model)); }), BackendError::Kind::IOError,
                "GetValue('ngen::serialization_state') failed: refused");
    CHECK(model.calls.ends_with("set free,"));
}

TEST_CASE("only an unprefixed model may refuse the size") {
    const std::vector<char> state(sizeof(double));
    CppModel unprefixed{"", "set size"};
    CppModel prefixed{"ngen::", "set size"};
    CHECK(guarded([&] { bmi_participant(unprefixed).restore(state); }).has_value());
    CHECK_FALSE(guarded([&] { bmi_participant(prefixed).restore(state); }).has_value());
}

TEST_CASE("plain state keeps its size, and a vector takes the saved one") {
    std::vector<double> before{1, 2, 3};
    std::vector<double> after;
    state_of(after).restore(saved(state_of(before)));
    CHECK(after == before);
    double single = 0;
    check_error(guarded([&] { state_of(single).restore(saved(state_of(before))); }), BackendError::Kind::IOError,
                "24 bytes, where 8");
    CHECK_FALSE(guarded([&] { state_of(after).restore(bytes("odd")); }).has_value());
}

TEST_CASE("a manifest reads back, and no cut of one does") {
    const manifest::Manifest written{2, 4, 5000, 640'000};
    const std::string text = manifest::encode(written);
    CHECK(manifest::decode(text).value() == written);
    for (std::size_t size = 0; size < text.size(); ++size) {
        check_error(manifest::decode(std::span(text).first(size)), BackendError::Kind::Corrupted);
    }
    check_error(manifest::decode(manifest::encode({4, 4})), BackendError::Kind::Corrupted);
    check_error(manifest::decode(manifest::encode({0, max_ranks + 1})), BackendError::Kind::Corrupted);
    check_error(manifest::decode(bytes("format=2 more")), BackendError::Kind::IOError, "newer cairn");
}

TEST_CASE("a roster holds any id") {
    const std::string longest(max_id_size, '\xff');
    const std::vector<std::string_view> ids{"", std::string_view("a\0b", 3), longest};
    std::string roster;
    for (const std::string_view id : ids) manifest::add_to_roster(roster, id);
    CHECK(manifest::decode_roster(roster).value() == ids);
    roster.pop_back();
    check_error(manifest::decode_roster(roster), BackendError::Kind::Corrupted);
}

} // namespace
} // namespace cairn::test
