// The steps of `open_backend`, one by one, for tools: find a plugin, check a config, open it.
//
// Loading touches no store, so a tool can tell a bad config from a bad store. Every failure to load is IOError.
#pragma once

#include <cairn/abi.h>
#include <cairn/host.hpp>
#include <cairn/snapshot/options.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cairn {

/// A loaded plugin, which stays loaded for the life of the process.
struct Plugin {
    std::string file; ///< Absolute.
    /// Its version, name, core functions and options are checked. Read extensions through `abi::padded`.
    const cairn_plugin* table = nullptr;

    std::span<const cairn_option> options() const { return {table->options, table->option_count}; }

    /// Null if it declares no such option.
    const cairn_option* option(std::string_view name) const {
        for (const cairn_option& declared : options()) {
            if (declared.name == name) return &declared;
        }
        return nullptr;
    }
};

/// Loads `libcairn-NAME.so` from the first folder that has it: `plugin_paths`, then those of CAIRN_PLUGIN_PATH, then
/// the installation's own. A name with a `/` in it is the file itself.
CAIRN_HOST_API Result<Plugin> load_plugin(std::string_view name, std::span<const std::string> plugin_paths = {});

/// The file of each plugin in those folders, by name. It loads none of them.
CAIRN_HOST_API Result<std::map<std::string, std::string>> list_plugins(std::span<const std::string> plugin_paths = {});

/// One checked option, as the plugin will get it. abi.h says which fields each type fills.
struct OptionValue {
    std::string name;
    std::int32_t type = CAIRN_OPTION_STRING;
    std::string text = {};
    std::string detail = {};
    std::int64_t number = 0;
};

/// All that is needed to open one backend. Defaults are filled, tokens expanded and paths absolute.
struct BackendConfig {
    Plugin plugin;
    std::vector<OptionValue> values = {};
    std::vector<BackendConfig> children = {}; ///< One for each option of the type `backend` that was given.
    std::string option_in_parent = {};        ///< Empty for the outermost backend.
    bool uses_scratch = false;                ///< Its own `path` has `{{scratch}}`.
    bool uses_date = false;                   ///< Its own `path` has `{{date}}`.

    /// Its `path`, or the pattern where that has wildcards. Empty if it has none.
    std::string location() const {
        for (const OptionValue& value : values) {
            if (value.name == "path") return value.text.empty() ? value.detail : value.text;
        }
        return {};
    }
};

/// A checked STORE.
struct Config {
    BackendConfig backend;
    SaveOptions save = {};
    RestoreOptions restore = {};
    std::optional<BackendConfig> restore_backend = std::nullopt; ///< `open_coordinator` opens it into `restore`.
};

/// What the tokens in paths become. They are expanded on loading, so load in the process that will write.
struct LoadOptions {
    /// For `{{scratch}}`, which is an error without it. A path that it makes absolute stays so.
    std::optional<std::string> scratch = std::nullopt;
    /// For `{{rank}}`. The default is what the MPI launcher or Slurm put in the environment, or else 0.
    std::optional<std::int64_t> rank = std::nullopt;
};

/// Reads and checks `store`, a config file or PLUGIN:PATH, and loads the plugins that it names.
CAIRN_HOST_API Result<Config> load_config(std::string_view store, const LoadOptions& options = {});

/// A config that sets only `path`, which may have tokens and starts at the working folder. An empty one sets nothing.
CAIRN_HOST_API Result<Config> make_config(const Plugin& plugin, std::string_view path, const LoadOptions& options = {});

CAIRN_HOST_API Result<std::shared_ptr<RecordBackend>> open_backend(const BackendConfig& config,
                                                                   Access access = Access::read_write);

/// A backend as C sees it. The caller releases `handle` with `table->release_backend`.
struct RawBackend {
    const cairn_plugin* table = nullptr;
    void* handle = nullptr;
};

CAIRN_HOST_API Result<RawBackend> open_raw_backend(const BackendConfig& config, Access access = Access::read_write);

} // namespace cairn
