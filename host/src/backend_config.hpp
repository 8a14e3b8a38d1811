// A backend's part of a config, checked against what its plugin declares.
#pragma once

#include "paths.hpp"

namespace cairn::host {

struct ConfigContext {
    PathContext paths;
    std::vector<std::string> plugin_paths = {};
};

/// Reads `{"plugin": ..., "options": {...}}`, and loads that plugin.
BackendConfig read_backend(const Setting& backend, const ConfigContext& context);

/// Reads the object under "options", and fills in the defaults.
BackendConfig read_options(const Plugin& plugin, const Setting& options, const ConfigContext& context);

} // namespace cairn::host
