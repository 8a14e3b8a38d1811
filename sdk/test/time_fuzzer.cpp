#include "support/fuzz.hpp"

#include <cairn/timestamp.hpp>

namespace cairn::fuzz {

std::vector<std::string> seeds() {
    return {"1700000000",
            "-9223372036854775808",
            "2015-12-01",
            "2016/02/29 23:59:59",
            "1998-03-06T06:00Z",
            "2015-12-01_06:00:00+05:30",
            "9999-12-31T23:59:59-0800"};
}

void try_input(std::string_view input) {
    const Result<std::int64_t> time = parse_timestamp(input);
    if (!time) return must_hold(!time.error().message.empty(), "a refusal gives no reason");
    must_hold(parse_timestamp(format_timestamp(*time)).value() == *time, "a time does not read back as it is printed");
}

} // namespace cairn::fuzz
