#include "s3/test/cloud.hpp"

namespace cairn::test {
namespace {

TEST_CASE_FIXTURE(Cloud, "a merged object that arrives after an erase brings nothing back") {
    for (const std::int64_t step : {1, 2, 3}) save(direct(), {state("a", step, std::to_string(step))}).value();
    std::atomic<bool> has_arrived = false;
    proxy.set_rule([&](const Request& request) {
        // From then on the compactor is as good as dead.
        if (has_arrived) return refusal(403, "AccessDenied");
        if (!request.is("PUT", ".cairn")) return request.forward();
        const Filter second{.first_step = 2, .last_step = 2};
        CHECK(direct()->erase({&second, 1}, Writers::may_be_running));
        has_arrived = true;
        return request.forward();
    });
    check_error(open()->compact(Writers::may_be_running), Kind::IOError);
    REQUIRE(has_arrived);
    CHECK(listed(direct()) == Texts{"1", "3"});

    CHECK(direct()->compact(Writers::stopped).value().files_removed == 3);
    CHECK(listed(direct()) == Texts{"1", "3"});
}

} // namespace
} // namespace cairn::test
