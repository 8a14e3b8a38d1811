// A spool in front of a fresh prefix.
#pragma once

#include "s3/test/cloud.hpp"

#include <algorithm>

namespace cairn::test {

inline constexpr const char* at_once = R"(, "drain_delay": "0ms")";
inline constexpr const char* only_on_demand = R"(, "drain_delay": "1h")";

struct Spooled : Cloud {
    std::string tiered(const std::string& options = "", const std::string& s3_options = "") const {
        return R"({"plugin": "tiered", "options": {"path": "spool", "durable": )" + s3(s3_options) + options + "}}";
    }

    Store open_tiered(const std::string& options = "", const std::string& s3_options = "") const {
        return open_store(config(tiered(options, s3_options)));
    }

    std::size_t spooled_segments() const {
        return std::ranges::count_if(std::filesystem::directory_iterator(spool),
                                     [](const auto& file) { return file.path().extension() == ".open"; });
    }

    std::string spool = folder / "spool";
};

} // namespace cairn::test
