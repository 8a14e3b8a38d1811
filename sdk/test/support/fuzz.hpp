// What a fuzzer supplies. A finding is a crash, a sanitizer's report, an exception, or a breach of libFuzzer's limits.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace cairn::fuzz {

/// Valid inputs to start from.
std::vector<std::string> seeds();
void try_input(std::string_view input);

inline void must_hold(bool holds, const char* what) {
    if (!holds) throw std::logic_error(what);
}

} // namespace cairn::fuzz
