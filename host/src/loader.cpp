// Finding and loading plugins.
#include "names.hpp"

#include <cairn/config.hpp>

#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>
#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

namespace cairn {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view file_prefix = "libcairn-";
constexpr std::string_view file_suffix = ".so";

// Resolved as the library loads, since the loader's path may be relative and the engine may change folder.
const Result<fs::path> own_folder =
    guarded([] { return fs::canonical(boost::dll::this_line_location()).parent_path() / "cairn"; });

std::vector<std::string> search_folders(std::span<const std::string> plugin_paths) {
    std::vector<std::string> folders(plugin_paths.begin(), plugin_paths.end());
    if (const char* variable = std::getenv("CAIRN_PLUGIN_PATH")) {
        for (const std::string_view folder : host::split(variable, ':')) folders.push_back(fs::absolute(folder));
    }
    if (own_folder) folders.push_back(*own_folder);
    return folders;
}

std::string find_file(std::string_view name, std::span<const std::string> plugin_paths) {
    if (name.find('/') != std::string_view::npos) return fs::absolute(name);

    const std::string file_name = std::string(file_prefix).append(name).append(file_suffix);
    const std::vector<std::string> folders = search_folders(plugin_paths);
    for (const std::string& folder : folders) {
        const fs::path file = fs::absolute(folder) / file_name;
        // A folder that cannot be searched goes to the loader too, or another plugin could silently stand in.
        std::error_code ignored;
        if (fs::symlink_status(file, ignored).type() != fs::file_type::not_found) return file;
    }

    const auto installed = list_plugins(plugin_paths).value();
    host::Names names;
    for (const auto& entry : installed) names.push_back(entry.first);
    fail(io_error("there is no plugin " + quote(name) + ": " + printable(file_name) + " is not in " +
                  host::join({folders.begin(), folders.end()}) + "; " + host::suggest(name, names) +
                  ". A bundled plugin is built only where its library is found; for any other, add its folder to "
                  "plugin_paths or CAIRN_PLUGIN_PATH"));
}

[[noreturn]] void refuse(const std::string& file, const std::string& why) {
    fail(io_error("load the plugin " + printable(file) + ": " + why));
}

std::string loader_reason() {
    const char* reason = dlerror();
    return reason ? printable(reason) : "the loader gave no reason";
}

const cairn_plugin* load_table(const std::string& file) {
    // Never unloaded: its threads, thread-locals and exit handlers may outlive every backend.
    constexpr auto never_unload = static_cast<boost::dll::load_mode::type>(RTLD_NODELETE);
    boost::dll::shared_library library;
    std::error_code failed;
    library.load(file, failed, boost::dll::load_mode::rtld_now | boost::dll::load_mode::rtld_local | never_unload);
    if (failed) refuse(file, loader_reason());
    if (!library.has(CAIRN_PLUGIN_ENTRY_NAME)) refuse(file, "it is not a cairn plugin: " + loader_reason());
    return library.get<decltype(cairn_plugin_entry)>(CAIRN_PLUGIN_ENTRY_NAME)();
}

bool has_core(const cairn_plugin& table) {
    return table.name && table.open && table.describe && table.finalize && table.release_backend && table.open_writer &&
           table.write && table.commit && table.discard && table.release_writer && table.open_reader && table.find &&
           table.close_reader && table.release_reader;
}

void check_table(const Plugin& plugin) {
    const cairn_plugin* table = plugin.table;
    if (!table) refuse(plugin.file, "its entry function returned no table");
    if (table->abi_major != CAIRN_ABI_MAJOR) {
        refuse(plugin.file, "it was built for ABI version " + std::to_string(table->abi_major) +
                                ", and this host has version " + std::to_string(CAIRN_ABI_MAJOR) +
                                "; rebuild it against this cairn");
    }
    if (table->size < CAIRN_PLUGIN_CORE_SIZE) refuse(plugin.file, "its table is shorter than the core of the ABI");
    if (!has_core(*table)) refuse(plugin.file, "its table lacks a name or one of the core functions");
    if (table->option_count > 0 && !table->options) refuse(plugin.file, "its table counts options but has none");
    for (const cairn_option& option : plugin.options()) {
        if (!option.name) refuse(plugin.file, "it declares an option with no name");
        const auto refuse_option = [&](const char* why) {
            refuse(plugin.file, "its option " + quote(option.name) + why);
        };
        if (plugin.option(option.name) != &option) refuse_option(" is declared twice");
        if (option.type < CAIRN_OPTION_STRING || option.type > CAIRN_OPTION_BACKEND) {
            refuse_option(" has a type that this host does not know");
        }
        if (option.type == CAIRN_OPTION_CHOICE && !option.choices) refuse_option(" has no choices");
    }
}

} // namespace

Result<Plugin> load_plugin(std::string_view name, std::span<const std::string> plugin_paths) {
    return guarded([&] {
        Plugin plugin{find_file(name, plugin_paths)};
        plugin.table = load_table(plugin.file);
        check_table(plugin);
        return plugin;
    });
}

Result<std::map<std::string, std::string>> list_plugins(std::span<const std::string> plugin_paths) {
    return guarded([&] {
        std::map<std::string, std::string> files;
        for (const std::string& folder : search_folders(plugin_paths)) {
            std::error_code absent;
            for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
                const std::string stem = entry.path().stem();
                if (!stem.starts_with(file_prefix) || entry.path().extension() != file_suffix) continue;
                files.emplace(stem.substr(file_prefix.size()), fs::absolute(entry.path()));
            }
        }
        return files;
    });
}

} // namespace cairn
