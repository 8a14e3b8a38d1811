#include "../inventory.hpp"
#include "../store.hpp"

namespace cairn::cli {
namespace {

Exit run_diff(const Arguments& arguments) {
    const auto a = open_store(arguments, Access::read_only, "A");
    const auto b = open_store(arguments, Access::read_only, "B");

    std::uint64_t differences = 0;
    const auto report = [&](const char* how, const RecordView& record) {
        ++differences;
        print_line(how + format_version(record));
    };

    Inventory in_a;
    const auto a_is_whole = in_a.read(*a, "reading A");
    Progress progress("comparing B");
    const auto b_is_whole = walk(*b, {}, Payloads::read, progress, [&](const StoredRecord& record) {
        switch (in_a.match(record)) {
        case Inventory::Match::same: break;
        case Inventory::Match::absent: report("only in B: ", record); break;
        case Inventory::Match::other_payload: report("payload differs: ", record); break;
        case Inventory::Match::other_order: report("order differs: ", record); break;
        }
    });
    in_a.for_each_unmatched([&](const RecordView& record) { report("only in A: ", record); });

    if (!a_is_whole && !b_is_whole) warn(a_is_whole.error().message);
    b_is_whole.value();
    a_is_whole.value();
    print_line(differences == 0 ? "no differences in " + progress.total() : count_of(differences, "difference"));
    return differences == 0 ? Exit::fine : Exit::check_failed;
}

} // namespace

Command diff_command() {
    return {"diff",
            "Show the records that are missing or differ between two stores",
            R"(Prints a line for each, and exits with 1 if there is any. "order differs" means that versions which tie
were written in another order, so that a lookup could answer differently.

Examples:
  cairn diff ngsr:'run/*.ngsr' file:checkpoints)",
            {required("A", "A store"), required("B", "Another store")},
            run_diff};
}

} // namespace cairn::cli
