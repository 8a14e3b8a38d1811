#include <cairn/result.hpp>

#include <doctest/doctest.h>

namespace cairn {
namespace {

template <class AnyResult> std::string what_of(const AnyResult& result) {
    try {
        static_cast<void>(result.value());
    } catch (const std::exception& exception) {
        return exception.what();
    }
    return "nothing was thrown";
}

TEST_CASE("what value() throws names the cause") {
    CHECK(what_of(Result<int>(io_error("the disk is full"))) == "the disk is full");
    CHECK(what_of(Result<void>(corrupted("a bit flipped"))) == "a bit flipped");
    const std::vector errors{io_error("a sync failed").value()};
    CHECK(what_of(VoidResult<std::vector<BackendError>>(tl::make_unexpected(errors))) == "a sync failed");
}

TEST_CASE("and_then takes a closure that returns Result<void>") {
    const auto need_even = [](int number) { return number % 2 == 0 ? Result<void>{} : io_error("odd"); };
    CHECK(Result<int>(2).and_then(need_even).has_value());
    CHECK(what_of(Result<int>(3).and_then(need_even)) == "odd");
    CHECK(what_of(Result<int>(io_error("no number")).and_then(need_even)) == "no number");
    CHECK(what_of(need_even(2).and_then([&] { return need_even(3); })) == "odd");
}

} // namespace
} // namespace cairn
