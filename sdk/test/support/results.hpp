// Assertions on Results that show the backend's own message when they fail.
#pragma once

#include <cairn/record.hpp>
#include <cairn/result.hpp>

#include <doctest/doctest.h>

#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace cairn::test {

inline std::vector<char> bytes(std::string_view text) {
    return {text.begin(), text.end()};
}

inline std::string text_of(const RecordView& record) {
    return {record.payload.begin(), record.payload.end()};
}

inline bool mentions(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

/// Checks that `result` failed as `kind`, with a message that has `part` in it.
template <class AnyResult>
void check_error(const AnyResult& result, BackendError::Kind kind, std::string_view part = {}) {
    INFO("expected an error that mentions: ", part);
    REQUIRE_FALSE(result.has_value());
    INFO("the message: ", result.error().message);
    CHECK(result.error().kind == kind);
    CHECK(mentions(result.error().message, part));
}

} // namespace cairn::test
