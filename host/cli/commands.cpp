// The command table. A command is one line here, and one file under commands/.
#include "command.hpp"

// clang-format off
#define CAIRN_COMMANDS(COMMAND) \
    COMMAND(plugins) \
    COMMAND(check) \
    COMMAND(put) \
    COMMAND(get) \
    COMMAND(ls) \
    COMMAND(info) \
    COMMAND(copy) \
    COMMAND(diff) \
    COMMAND(verify) \
    COMMAND(bench) \
    COMMAND(prune) \
    COMMAND(bmi_check) \
    COMMAND(repair) \
    COMMAND(compact) \
    COMMAND(schema) \
    COMMAND(completion)
// clang-format on

namespace cairn::cli {

#define CAIRN_DECLARE(name) Command name##_command();
CAIRN_COMMANDS(CAIRN_DECLARE)

std::vector<Command> all_commands() {
#define CAIRN_DESCRIBE(name) name##_command(),
    return {CAIRN_COMMANDS(CAIRN_DESCRIBE)};
}

} // namespace cairn::cli
