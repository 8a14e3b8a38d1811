#include "../store.hpp"

namespace cairn::cli {
namespace {

Exit run_compact(const Arguments& arguments) {
    const auto backend = open_store(arguments, Access::read_write);
    const MaintenanceReport done = backend->compact(writers_of(arguments)).value();
    finalize(*backend);

    if (done.files_removed == 0 && done.files_added == 0) {
        print_line("nothing to merge");
    } else {
        print_line("merged " + count_of(done.files_removed, "file") + " (" + format_size(done.bytes_removed) +
                   ") into " + std::to_string(done.files_added) + " (" + format_size(done.bytes_added) + ")");
    }
    if (done.files_skipped > 0) print_line(describe_skipped(done.files_skipped));
    return Exit::fine;
}

} // namespace

Command compact_command() {
    return {
        "compact",
        "Merge a store's small files, keeping every version",
        R"(Every lookup keeps its answer, even if this is killed. It is safe beside running writers, whose files
it leaves alone.

Examples:
  cairn compact file:checkpoints
  cairn compact run.json --writers-stopped)",
        {store_parameter,
         {"--writers-stopped", "Also merge what killed writers left. A writer that is still running would lose data"}},
        run_compact};
}

} // namespace cairn::cli
