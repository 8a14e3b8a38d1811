#include "../store.hpp"
#include "completion_scripts.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <sstream>

namespace cairn::cli {
namespace {

using Words = std::vector<std::string>;

/// The last word is the one being typed, and may be empty.
Words words_in(const std::string& line) {
    std::istringstream stream(line);
    Words words(std::istream_iterator<std::string>(stream), {});
    if (line.empty() || line.back() == ' ') words.emplace_back();
    return words;
}

Words spellings(const Parameter& parameter) {
    std::string names = parameter.name;
    std::ranges::replace(names, ',', ' ');
    return words_in(names);
}

bool starts_a_file_name(std::string_view typed) {
    std::error_code unreadable;
    return std::ranges::any_of(std::filesystem::directory_iterator(".", unreadable),
                               [&](const auto& entry) { return entry.path().filename().string().starts_with(typed); });
}

Words values_for(std::string_view positional, std::string_view typed) {
    Words values;
    if (positional == "SHELL") {
        for (const auto& script : completion_scripts) values.emplace_back(script.shell);
    }
    constexpr std::array stores{"STORE", "FROM", "TO", "A", "B"};
    const bool is_store = std::ranges::count(stores, positional) > 0 && !starts_a_file_name(typed);
    if (is_store || positional == "NAME") {
        for (const auto& plugin : loaded(list_plugins())) values.push_back(plugin.first + (is_store ? ":" : ""));
    }
    return values;
}

Words arguments_for(const Command& command, std::span<const std::string> before, std::string_view typed) {
    Words options{"--help"};
    Words with_values;
    Words positionals;
    for (const Parameter& parameter : command.parameters) {
        for (const std::string& name : spellings(parameter)) {
            (name.starts_with('-') ? options : positionals).push_back(name);
            if (parameter.value_name) with_values.push_back(name);
        }
    }
    std::size_t position = 0;
    for (std::size_t at = 0; at < before.size(); ++at) {
        if (!before[at].starts_with('-')) ++position;
        else if (std::ranges::count(with_values, before[at]) > 0 && ++at == before.size()) return {};
    }
    if (typed.starts_with('-')) return options;
    return position < positionals.size() ? values_for(positionals[position], typed) : Words{};
}

/// None leaves the shell to offer files.
Words candidates(const Words& words) {
    Words names;
    for (const Command& command : all_commands()) {
        if (words.size() == 2 || (words.size() == 3 && words[1] == "help")) names.emplace_back(command.name);
        if (words.size() > 2 && words[1] == command.name) {
            return arguments_for(command, std::span(words).subspan(2, words.size() - 3), words.back());
        }
    }
    if (words.size() == 2 && words.back().starts_with('-')) return {"--help", "--version"};
    return names;
}

Exit run_completion(const Arguments& arguments) {
    arguments.exclude("SHELL", "--line");
    if (arguments.has("--line")) {
        const Words words = words_in(arguments.text("--line"));
        for (const std::string& word : candidates(words)) {
            if (word.starts_with(words.back())) print_line(printable(word));
        }
        return Exit::fine;
    }
    for (const auto& script : completion_scripts) {
        if (!arguments.has("SHELL") || arguments.text("SHELL") != script.shell) continue;
        print(script.text);
        return Exit::fine;
    }
    throw UsageError("name a shell: bash, zsh or fish");
}

} // namespace

Command completion_command() {
    return {"completion",
            "Print the script that completes these commands in a shell",
            R"(Put one of these in your shell's start-up file:
  source <(cairn completion bash)
  source <(cairn completion zsh)
  cairn completion fish | source)",
            {{"SHELL", "bash, zsh or fish"}, {"--line", "Print what may come next in this command line", "TEXT"}},
            run_completion};
}

} // namespace cairn::cli
