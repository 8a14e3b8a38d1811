// Paths as a config spells them: relative, with `~` and with tokens.
#pragma once

#include "path_text.hpp"
#include "setting.hpp"

#include <cairn/config.hpp>

#include <string>

namespace cairn::host {

/// Where relative paths start, and what tokens become.
struct PathContext {
    std::string folder; ///< Absolute, with no links in it.
    LoadOptions tokens;
};

struct ResolvedPath {
    std::string text;    ///< For CAIRN_OPTION_FILES, this process's file; empty if the path has wildcards.
    std::string pattern; ///< Only for CAIRN_OPTION_FILES.
    bool uses_scratch = false;
    bool uses_date = false;
};

/// `type` is CAIRN_OPTION_PATH, CAIRN_OPTION_URI or CAIRN_OPTION_FILES.
ResolvedPath resolve_path(const Setting& setting, std::int32_t type, const PathContext& context);

/// A value that is not a path, with each `{{env:NAME}}` replaced. Errors never quote the value.
std::string expand_variables(const Setting& setting);

} // namespace cairn::host
