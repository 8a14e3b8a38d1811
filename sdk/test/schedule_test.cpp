#include <cairn/schedule.hpp>
#include <cairn/timestamp.hpp>

#include <doctest/doctest.h>

#include <limits>

namespace cairn {
namespace {

using namespace std::chrono_literals;

bool crosses(const CheckpointSchedule& schedule, std::string_view from, std::string_view to) {
    return schedule.due({{0, parse_timestamp(from).value()}, {1, parse_timestamp(to).value()}});
}

TEST_CASE("EveryN fires on reaching or passing a multiple") {
    const CheckpointSchedule schedule = EveryN{10};
    CHECK(schedule.due({{9}, {10}}));
    CHECK(schedule.due({{9}, {12}}));
    CHECK(schedule.due({{-1}, {0}}));
    CHECK_FALSE(schedule.due({{10}, {11}}));
    CHECK_FALSE(schedule.due({{10}, {10}}));
    CHECK_FALSE(schedule.due({{-10}, {-1}}));
}

TEST_CASE("Calendar fires once for each boundary that steps cross") {
    int saves = 0;
    const CheckpointSchedule hourly = Calendar::hourly();
    for (std::int64_t time = -43'200; time < 43'200; time += 432) saves += hourly.due({{0, time}, {1, time + 432}});
    CHECK(saves == 24);

    CHECK(crosses(Calendar::daily(), "1969-12-31 23:59:59", "1970-01-01"));
    CHECK_FALSE(crosses(Calendar::daily(), "1969-12-31", "1969-12-31 23:59:59"));
    CHECK(crosses(Calendar::every(6h), "2015-12-01 05:00", "2015-12-01 07:00"));
    CHECK_FALSE(crosses(Calendar::every(6h), "2015-12-01 06:00", "2015-12-01 11:59"));
    CHECK(crosses(Calendar::monthly(), "2016-02-29 23:00", "2016-03-01"));
    CHECK(crosses(Calendar::monthly(), "1850-12-31", "1851-01-01"));
    CHECK_FALSE(crosses(Calendar::monthly(), "2016-02-01", "2016-02-29 23:00"));
    CHECK_FALSE(crosses(Calendar::monthly(), "1969-12-01", "1969-12-31"));
}

TEST_CASE("months stay in order over every possible time") {
    using Limits = std::numeric_limits<std::int64_t>;
    const Calendar monthly = Calendar::monthly();
    constexpr std::int64_t days_31 = std::int64_t{31} * 86'400;
    CHECK(monthly.period_of(Limits::min()) < monthly.period_of(Limits::min() + days_31));
    CHECK(monthly.period_of(Limits::max() - days_31) < monthly.period_of(Limits::max()));
}

TEST_CASE("composites combine their parts, and know what ranks must agree on") {
    const auto any = CheckpointSchedule::any_of({EveryN{2}, Manual{}, EndOfRun{}});
    CHECK(any.due({{1}, {2}}));
    CHECK(any.due({{2}, {3}, 0ms, true}));
    CHECK(any.due({{3}, {3}, 0ms, false, true}));
    CHECK_FALSE(any.due({{2}, {3}}));
    CHECK(any.takes_requests());

    const auto all = CheckpointSchedule::all_of({EveryN{2}, WallClock{10min}});
    CHECK(all.due({{1}, {2}, 10min}));
    CHECK_FALSE(all.due({{1}, {2}, 9min}));
    CHECK_FALSE(all.due({{2}, {3}, 10min}));
    CHECK(all.needs_agreement());
    CHECK_FALSE(all.takes_requests());
    CHECK_FALSE(CheckpointSchedule::any_of({EveryN{2}, Calendar::daily(), EndOfRun{}}).needs_agreement());
}

TEST_CASE("an interval must be positive") {
    CHECK_THROWS_AS(CheckpointSchedule(EveryN{0}), RaisedError);
    CHECK_THROWS_AS(CheckpointSchedule(Calendar::every(-1h)), RaisedError);
    CHECK_THROWS_AS(CheckpointSchedule(WallClock{0s}), RaisedError);
}

} // namespace
} // namespace cairn
