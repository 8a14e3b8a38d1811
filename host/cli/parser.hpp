// The command line, read against a command's parameters.
#pragma once

#include "command.hpp"

#include <span>

namespace cairn::cli {

/// Empty where `words` asked for help, which has then been printed.
std::optional<Arguments> parse_arguments(const Command& command, std::span<const std::string> words);

} // namespace cairn::cli
