// The only file that compiles CLI11.
#include "parser.hpp"

#include "output.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace cairn::cli {
namespace {

CLI::Option* declare(CLI::App& app, const Parameter& parameter) {
    const bool positional = parameter.name[0] != '-';
    if (!positional && !parameter.value_name) {
        return app.add_flag(parameter.name)->description(parameter.help)->disable_flag_override();
    }
    CLI::Option* option = app.add_option(parameter.name, CLI::callback_t{}, parameter.help);
    if (!positional) option->type_name(parameter.value_name);
    if (parameter.count == Parameter::Count::repeated) option->take_all();
    return option->required(parameter.count == Parameter::Count::required);
}

} // namespace

std::optional<Arguments> parse_arguments(const Command& command, std::span<const std::string> words) {
    // An App for each command, and no subcommands: CLI11 would take an id such as "ls" for one.
    CLI::App app(command.summary, std::string("cairn ") + command.name);
    app.footer(command.details);
    app.get_formatter()->label("REQUIRED", "(required)");
    app.get_formatter()->label("Positionals", "Arguments");

    std::vector<const CLI::Option*> options;
    for (const Parameter& parameter : command.parameters) options.push_back(declare(app, parameter));
    try {
        app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
    } catch (const CLI::CallForHelp&) {
        print(app.help());
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        throw UsageError(error.what() + ("; see " + app.get_name() + " --help"));
    }

    Arguments::Values values;
    for (const CLI::Option* option : options) {
        const bool takes_one = option->get_multi_option_policy() == CLI::MultiOptionPolicy::Throw;
        if (takes_one && option->count() > 1) throw UsageError(option->get_name() + " is given more than once");
        values[option->get_name()] = option->results();
    }
    return Arguments(std::move(values));
}

} // namespace cairn::cli
