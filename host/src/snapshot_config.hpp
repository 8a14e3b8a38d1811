// The `save` and `restore` sections of a config.
#pragma once

#include "backend_config.hpp"

namespace cairn::host {

SaveOptions read_save(const Setting& save);

/// REQUIRES: `config.backend` has been read.
void read_restore(const Setting& restore, const ConfigContext& context, Config& config);

/// IOError where starting fresh could hide an earlier run.
Result<void> check_start_fresh(const Config& config);

} // namespace cairn::host
