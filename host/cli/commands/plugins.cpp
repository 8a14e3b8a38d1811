#include "../store.hpp"

#include <cairn/plugin/import.hpp>

#include <array>

namespace cairn::cli {
namespace {

// In the order of their numbers in abi.h.
constexpr std::array type_names{"string",   "secret", "choice", "boolean", "integer", "size",
                                "duration", "path",   "uri",    "files",   "map",     "backend"};

std::string names_of_bits(std::uint32_t bits, std::span<const char* const> names) {
    std::string text;
    for (std::size_t bit = 0; bit < names.size(); ++bit) {
        if ((bits >> bit & 1U) != 0) text += std::string(text.empty() ? "" : ", ") + names[bit];
    }
    return text.empty() ? "none" : text;
}

std::string declared(const char* text) {
    return printable(text ? text : "");
}

void print_option(const cairn_option& option) {
    std::string line = "  " + declared(option.name) + ": ";
    line += option.type == CAIRN_OPTION_CHOICE ? declared(option.choices) : type_names.at(option.type);
    if (option.required != 0) line += ", required";
    if (option.default_value) line += ", default " + declared(option.default_value);
    print_line(line + "\n      " + declared(option.help));
}

void print_details(const Plugin& plugin) {
    const cairn_plugin table = abi::padded(plugin.table);
    const bool unlimited = table.max_payload >= std::uint64_t{1} << 62U;
    print_line(declared(table.name) + ": " + declared(table.summary));
    print_line("file:            " + printable(plugin.file));
    print_line("capabilities:    " + names_of_bits(table.capabilities, capability_names));
    print_line("extensions:      " + names_of_bits(abi::extensions_of(table).bits, extension_names));
    print_line("largest payload: " + (unlimited ? "no limit" : format_size(table.max_payload)));
    print_line(plugin.options().empty() ? "options:         none" : "options:");
    for (const cairn_option& option : plugin.options()) print_option(option);
}

Exit run_plugins(const Arguments& arguments) {
    if (arguments.has("NAME")) {
        print_details(loaded(load_plugin(arguments.text("NAME"))));
        return Exit::fine;
    }
    for (const auto& [name, file] : loaded(list_plugins())) {
        const auto plugin = load_plugin(file);
        print_line(pad_right(printable(name), 10) + " " +
                   (plugin ? declared(plugin->table->summary) : "UNUSABLE: " + plugin.error().message));
    }
    return Exit::fine;
}

} // namespace

Command plugins_command() {
    return {"plugins",
            "List the plugins, or show one's options and capabilities",
            R"(Plugins are found in the folders of CAIRN_PLUGIN_PATH, then in the installation's own.

Examples:
  cairn plugins
  cairn plugins file
  cairn plugins build/libcairn-mine.so)",
            {{"NAME", "A plugin's name, or the path of its file"}},
            run_plugins};
}

} // namespace cairn::cli
