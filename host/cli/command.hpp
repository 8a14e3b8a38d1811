// What a command is: its help and its arguments as plain data, and a function to run.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace cairn::cli {

enum class Exit { fine = 0, check_failed = 1, usage = 2, not_found = 3, corrupted = 4, io_error = 5 };

/// A mistake in the command line or the config. Errors of a store are raised as RaisedError instead.
class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct Parameter {
    enum class Count { optional, required, repeated };

    const char* name; ///< "STORE" for a positional one, or "--step", or "-o,--output".
    const char* help;
    const char* value_name = nullptr; ///< "N". An option without one is a flag.
    Count count = Count::optional;
};

constexpr Parameter required(const char* name, const char* help, const char* value_name = nullptr) {
    return {name, help, value_name, Parameter::Count::required};
}

inline constexpr Parameter store_parameter = required("STORE", "A config file, or PLUGIN:PATH");

/// What was typed, under each parameter's last name: "STORE", "--output". A malformed value is a UsageError.
class Arguments {
public:
    using Values = std::map<std::string, std::vector<std::string>, std::less<>>;
    explicit Arguments(Values values) : values_(std::move(values)) {}

    bool has(std::string_view name) const { return !all(name).empty(); }
    const std::vector<std::string>& all(std::string_view name) const;
    /// REQUIRES: it was given.
    const std::string& text(std::string_view name) const { return all(name).at(0); }
    std::optional<std::int64_t> integer(std::string_view name) const;
    std::optional<std::int64_t> within(std::string_view name, std::int64_t lowest, std::int64_t highest) const;
    /// A simulation time. Digits that spell both seconds and a date are refused.
    std::optional<std::int64_t> time(std::string_view name) const;
    /// A wall-clock time, in which digits are always seconds.
    std::optional<std::int64_t> epoch(std::string_view name) const;

    /// Refuses the two together.
    void exclude(std::string_view one, std::string_view other) const;

private:
    Values values_;
};

struct Command {
    const char* name;
    const char* summary; ///< One line, led by a verb.
    const char* details; ///< Effects, then examples.
    std::vector<Parameter> parameters;
    Exit (*run)(const Arguments&);
};

/// Every command, in the order of the help.
std::vector<Command> all_commands();

} // namespace cairn::cli
