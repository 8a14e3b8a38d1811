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

} // namespace
} // namespace cairn
