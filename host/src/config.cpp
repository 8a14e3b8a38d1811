// A STORE as a Config: either a config file, or PLUGIN:PATH.
#include "backend_config.hpp"
#include "snapshot_config.hpp"

#include <filesystem>

namespace cairn {
namespace {

namespace fs = std::filesystem;
using host::Setting;

Config read_config_file(const std::string& file, const LoadOptions& options) {
    const auto root = host::read_settings(file);
    root->allow_keys({"backend", "plugin_paths", "save", "restore", "$schema"});

    host::ConfigContext context{{fs::canonical(fs::absolute(file).parent_path()), options}};
    if (const Setting* folders = root->find("plugin_paths")) {
        for (const auto& folder : folders->items()) {
            context.plugin_paths.push_back(host::resolve_path(*folder, CAIRN_OPTION_PATH, context.paths).text);
        }
    }
    Config config{host::read_backend(root->require("backend"), context)};
    if (const Setting* save = root->find("save")) config.save = host::read_save(*save);
    if (const Setting* restore = root->find("restore")) host::read_restore(*restore, context, config);
    return config;
}

/// The PLUGIN of PLUGIN:PATH: a plain name, or a plugin's file. Empty if `store` does not have that form.
std::string_view plugin_part(std::string_view store) {
    const std::size_t colon = store.find(':');
    if (colon == std::string_view::npos) return {};
    const std::string_view name = store.substr(0, colon);
    return name.ends_with(".so") || name.find_first_of("/.") == std::string_view::npos ? name : std::string_view{};
}

Config read_shorthand(std::string_view store, std::string_view name, const LoadOptions& options) {
    const Plugin plugin = load_plugin(name).value();
    std::string_view path = store.substr(name.size() + 1);
    if (host::is_url(store)) {
        const cairn_option* option = plugin.option("path");
        const bool is_local = option && (option->type == CAIRN_OPTION_PATH || option->type == CAIRN_OPTION_FILES);
        path = is_local && path.starts_with("///") ? path.substr(2) : store;
    }
    return make_config(plugin, path, options).value();
}

} // namespace

Result<Config> load_config(std::string_view store, const LoadOptions& options) {
    return guarded([&]() -> Result<Config> {
        if (store.find('\0') != std::string_view::npos) return io_error("a store's name cannot hold a NUL character");
        std::error_code unknown;
        const fs::file_type type = fs::status(store, unknown).type();
        const std::string_view name = plugin_part(store);
        if (!name.empty() && type != fs::file_type::regular) return read_shorthand(store, name, options);
        if (type == fs::file_type::directory || type == fs::file_type::not_found) {
            return io_error(quote(store) + (type == fs::file_type::directory ? " is a folder" : " does not exist") +
                            "; a store is a config file, or PLUGIN:PATH with a plugin that `cairn plugins` lists");
        }
        return read_config_file(std::string(store), options);
    });
}

Result<Config> make_config(const Plugin& plugin, std::string_view path, const LoadOptions& options) {
    return guarded([&] {
        Setting given(plugin.table->name, Setting::Kind::object);
        if (!path.empty()) {
            if (!plugin.option("path")) given.refuse("this plugin takes no path; end the store's name at the colon");
            given.add("path", Setting::Kind::string, std::string(path));
        }
        return Config{host::read_options(plugin, given, {{fs::current_path(), options}})};
    });
}

} // namespace cairn
