#include "support/results.hpp"

#include <cairn/record.hpp>

#include <limits>
#include <random>

using namespace cairn;

TEST_CASE("each spelling of one instant reads the same") {
    for (const std::string text :
         {"1448949600", "@1448949600", " 1448949600\r\n", "2015-12-01 06:00:00", "2015/12/01 06:00", "2015-12-1T6",
          "2015-12-01_06:00:00", "2015-12-01T06:00:00Z", "2015-12-01T06:00:00.000Z", "2015-12-01 06:00:00 UTC",
          "2015-12-01T00:00:00-06:00", "2015-12-01 11:30 +0530", "2015-12-01T07+01", "2015-12-01-06:00"}) {
        CAPTURE(text);
        CHECK(parse_timestamp(text).value() == 1448949600);
    }
    CHECK(parse_timestamp("1969-12-31").value() == -86400);
    CHECK(parse_timestamp("-1").value() == -1);
    CHECK(parse_timestamp("2016-02-29").value() == 1456704000);
}

TEST_CASE("a mistyped time is refused with its reason") {
    const auto refused = [](std::string_view text, std::string_view why) {
        test::check_error(parse_timestamp(text), BackendError::Kind::IOError, why);
    };
    refused("2015-02-30", "no day 30 in month 2");
    refused("2015-02-29", "no day 29");
    refused("01/02/2015", "year must come first");
    refused("2015-13-01", "month cannot be 13");
    refused("2015-12/01", "same separator");
    refused("2015-12-01 24:00", "hour cannot be 24");
    refused("2015-12-01 0600", "hour cannot be '0600'");
    refused("2015-12-01 06:00 PM", "'PM' is left over");
    refused("2015-12-01T06:00:00.5", "whole seconds");
    refused("2015-12-01T", "time of day");
    refused("99999999999999999999", "64 bits");
    refused("", "write a date");
    refused("noon\x1b", "'noon\\x1b'");
}

TEST_CASE("a formatted time reads back") {
    CHECK(format_timestamp(1448949600) == "2015-12-01T06:00:00Z");
    std::mt19937_64 random(1);
    for (int i = 0; i < 5000; ++i) {
        const std::int64_t seconds = static_cast<std::int64_t>(random()) >> (i % 64);
        REQUIRE(parse_timestamp(format_timestamp(seconds)).value() == seconds);
    }
    constexpr auto lowest = std::numeric_limits<std::int64_t>::min();
    CHECK(parse_timestamp(format_timestamp(lowest)).value() == lowest);
}

TEST_CASE("printable keeps UTF-8, and escapes controls and stray bytes") {
    CHECK(printable("r\xc3\xado \xf0\x9f\x8c\x8a") == "r\xc3\xado \xf0\x9f\x8c\x8a");
    CHECK(printable(std::string("a\0\n\x7f", 4)) == "a\\x00\\x0a\\x7f");
    CHECK(printable("\xc2\x9b\xff\xc3") == "\\xc2\\x9b\\xff\\xc3");
    CHECK(printable("\xed\xa0\x80") == "\\xed\\xa0\\x80");
}
