#include "../store.hpp"

#include <utility>

namespace cairn::cli {
namespace {

std::string to_hex(std::string_view bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    for (const unsigned char byte : bytes) text += {digits[byte >> 4U], digits[byte & 0xfU]};
    return text;
}

void print_json(const StoredRecord& record) {
    bool exact = true;
    std::string line = R"({"id":)" + json_string(record.id, &exact);
    if (!exact) line += R"(,"id_hex":")" + to_hex(record.id) + '"';
    line.append(R"(,"step":)").append(std::to_string(record.time_step));
    line.append(R"(,"time":)").append(std::to_string(record.simulation_timestamp));
    line.append(R"(,"epoch":)").append(std::to_string(record.checkpoint_epoch));
    line.append(R"(,"bytes":)").append(std::to_string(record.payload_size));
    print(line += "}\n");
}

void print_record_row(std::string_view step, std::string_view time, std::string_view epoch, std::string_view bytes,
                      std::string_view id) {
    print_line(pad_left(step, 8) + "  " + pad_right(time, 20) + pad_left(" " + std::string(epoch), 12) + " " +
               pad_left(bytes, 11) + "  " + printable(id));
}

Filter read_filter(const Arguments& arguments) {
    arguments.exclude("--step", "--first-step");
    arguments.exclude("--step", "--last-step");
    Filter filter{.epoch = arguments.epoch("--epoch")};
    if (arguments.has("--id")) filter.id = arguments.text("--id");
    const auto step = arguments.integer("--step");
    filter.first_step = step.value_or(arguments.integer("--first-step").value_or(filter.first_step));
    filter.last_step = step.value_or(arguments.integer("--last-step").value_or(filter.last_step));
    if (filter.first_step > filter.last_step) throw UsageError("--first-step is after --last-step");
    return filter;
}

Exit run_ls(const Arguments& arguments) {
    const Filter filter = read_filter(arguments);
    const auto time = arguments.time("--time");
    const std::string prefix = arguments.has("--prefix") ? arguments.text("--prefix") : "";
    const bool as_json = arguments.has("--json");

    const auto backend = open_store(arguments, Access::read_only);
    Progress progress("listing");
    bool first = true;
    walk(*backend, filter, Payloads::skip, progress, [&](const StoredRecord& record) {
        if (!record.id.starts_with(prefix) || (time && *time != record.simulation_timestamp)) return;
        if (as_json) return print_json(record);
        if (std::exchange(first, false)) print_record_row("STEP", "TIME", "EPOCH", "BYTES", "ID");
        print_record_row(std::to_string(record.time_step), format_timestamp(record.simulation_timestamp),
                         std::to_string(record.checkpoint_epoch), std::to_string(record.payload_size), record.id);
    }).value();
    return Exit::fine;
}

} // namespace

Command ls_command() {
    return {"ls",
            "List records",
            R"(Prints every version that passes all the filters, in the store's own order.
On a damaged store it lists what is whole, then exits with 4.

Examples:
  cairn ls file:checkpoints --step 24 --prefix cat-7:
  cairn ls run.json --json | jq -r .id)",
            {store_parameter,
             {"--id", "Only this id", "ID"},
             {"--prefix", "Only ids that start with this", "TEXT"},
             {"--step", "Only this step", "N"},
             {"--first-step", "Only this step and later ones", "N"},
             {"--last-step", "Only this step and earlier ones", "N"},
             {"--time", "Only this simulation time", "T"},
             {"--epoch", "Only this epoch", "T"},
             {"--json", "Print JSON Lines of id, step, time, epoch and bytes"}},
            run_ls};
}

} // namespace cairn::cli
