// Tests that hold for every plugin built on common/parts. Its test program links them, and defines `plugin_name`.
#pragma once

#include "common/test/store.hpp"

namespace cairn::test {

std::string plugin_name();

struct PartsStore {
    TempFolder folder;
    std::string path = folder / "store";

    Store open(const std::string& options = {}) const { return open_store(folder, plugin_name(), options); }
};

} // namespace cairn::test
