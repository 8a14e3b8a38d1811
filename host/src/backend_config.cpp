#include "backend_config.hpp"

namespace cairn::host {
namespace {

void add_value(BackendConfig& config, const cairn_option& option, const Setting& setting,
               const ConfigContext& context) {
    OptionValue value{option.name, option.type};
    switch (option.type) {
    case CAIRN_OPTION_CHOICE: value.text = setting.choice(split(option.choices, '|')); break;
    case CAIRN_OPTION_BOOL: value.number = setting.flag() ? 1 : 0; break;
    case CAIRN_OPTION_INTEGER: value.number = setting.integer(); break;
    case CAIRN_OPTION_SIZE: value.number = setting.size(); break;
    case CAIRN_OPTION_DURATION: value.number = setting.duration(); break;
    case CAIRN_OPTION_PATH:
    case CAIRN_OPTION_URI:
    case CAIRN_OPTION_FILES: {
        ResolvedPath path = resolve_path(setting, option.type, context.paths);
        value.text = std::move(path.text);
        value.detail = std::move(path.pattern);
        if (value.name == "path") {
            config.uses_scratch = path.uses_scratch;
            config.uses_date = path.uses_date;
        }
        break;
    }
    case CAIRN_OPTION_MAP:
        for (const auto& entry : setting.members()) {
            config.values.push_back({option.name, option.type, expand_variables(*entry), entry->key()});
        }
        return;
    case CAIRN_OPTION_BACKEND:
        config.children.push_back(read_backend(setting, context));
        config.children.back().option_in_parent = option.name;
        break;
    default: value.text = expand_variables(setting);
    }
    config.values.push_back(std::move(value));
}

Plugin read_plugin(const Setting& setting, const ConfigContext& context) {
    const bool is_file = setting.text().find('/') != std::string::npos;
    const std::string name = is_file ? resolve_path(setting, CAIRN_OPTION_PATH, context.paths).text : setting.text();
    return setting.take(load_plugin(name, context.plugin_paths));
}

/// `given` is null where the config has no "options"; `owner` then takes the blame for a missing one.
BackendConfig fill_options(const Plugin& plugin, const Setting* given, const Setting& owner,
                           const ConfigContext& context) {
    Names names;
    for (const cairn_option& option : plugin.options()) names.emplace_back(option.name);
    if (given) given->allow_keys(names);

    BackendConfig config{plugin};
    for (const cairn_option& option : plugin.options()) {
        if (const Setting* setting = given ? given->find(option.name) : nullptr) {
            add_value(config, option, *setting, context);
        } else if (option.default_value) {
            const Setting fallback(plugin.file + ": the default of " + option.name, Setting::Kind::string,
                                   option.default_value);
            add_value(config, option, fallback, context);
        } else if (option.required != 0) {
            owner.refuse("the plugin " + quote(plugin.table->name) + " needs the option " + quote(option.name) +
                         (option.help ? ": " + printable(option.help) : ""));
        }
    }
    return config;
}

} // namespace

BackendConfig read_backend(const Setting& backend, const ConfigContext& context) {
    backend.allow_keys({"plugin", "options"});
    const Setting* options = backend.find("options");
    return fill_options(read_plugin(backend.require("plugin"), context), options, options ? *options : backend,
                        context);
}

BackendConfig read_options(const Plugin& plugin, const Setting& options, const ConfigContext& context) {
    return fill_options(plugin, &options, options, context);
}

} // namespace cairn::host
