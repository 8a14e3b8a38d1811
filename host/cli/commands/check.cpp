#include "../store.hpp"

#include <cairn/coordinator.hpp>

namespace cairn::cli {
namespace {

std::string shown_value(const OptionValue& value) {
    switch (value.type) {
    case CAIRN_OPTION_SECRET: return "(hidden)";
    case CAIRN_OPTION_MAP: return printable(value.detail) + " = (hidden)";
    case CAIRN_OPTION_BOOL: return value.number != 0 ? "true" : "false";
    case CAIRN_OPTION_INTEGER: return std::to_string(value.number);
    case CAIRN_OPTION_SIZE: return count_of(value.number, "byte");
    case CAIRN_OPTION_DURATION: return std::to_string(value.number) + " ms";
    case CAIRN_OPTION_FILES:
        if (value.text == value.detail) return printable(value.text);
        return "reads " + printable(value.detail) + (value.text.empty() ? "" : ", writes " + printable(value.text));
    default: return printable(value.text);
    }
}

void print_backend(const BackendConfig& backend, const std::string& indent) {
    const std::string role = backend.option_in_parent.empty() ? "backend" : printable(backend.option_in_parent);
    print_line(indent + role + ": " + printable(backend.plugin.table->name) + " (" + printable(backend.plugin.file) +
               ")");
    for (const OptionValue& value : backend.values) {
        if (value.type == CAIRN_OPTION_BACKEND) continue;
        print_line(indent + "  " + printable(value.name) + ": " + shown_value(value));
    }
    for (const BackendConfig& child : backend.children) print_backend(child, indent + "  ");
}

std::string state_of(RecordBackend& backend) {
    if (!backend.supports(Extension::exists)) return "opens; this plugin cannot tell whether the store exists";
    if (!backend.exists().value()) return "does not exist yet; the first write will create it";
    backend.reader().value()->close().value();
    return "exists, and opens for reading";
}

void check_restore_source(const BackendConfig& source) {
    print_line("restore:");
    print_backend(source, "  ");
    const auto backend = open_backend(source, Access::read_only).value();
    const bool absent = backend->supports(Extension::exists) && !backend->exists().value();
    print_line(printable(backend->traits().location) + " " + (absent ? "does not exist" : state_of(*backend)));
}

void print_snapshot_options(const SaveOptions& save, const RestoreOptions& restore) {
    std::string kept = "every snapshot";
    if (const auto& keep = save.keep) {
        kept = "last " + std::to_string(keep->last) + ", hourly " + std::to_string(keep->hourly) + ", daily " +
               std::to_string(keep->daily) + ", monthly " + std::to_string(keep->monthly);
    }
    print_line(std::string("a run saves: ") + (save.durability == Durability::strict ? "strict" : "relaxed") +
               "; keeps " + kept);
    std::string wanted = "the latest snapshot";
    if (restore.at == RestoreOptions::At::step) wanted = "step " + std::to_string(restore.value);
    if (restore.at == RestoreOptions::At::time) wanted = format_timestamp(restore.value);
    print_line("a run restores: " + wanted + "; with nothing saved, it " +
               (restore.start_fresh ? "starts afresh" : "fails"));
}

Exit run_check(const Arguments& arguments) {
    const Config config = loaded(load_config(arguments.text("STORE")));
    print_backend(config.backend, "");
    const auto backend = open_backend(config.backend, Access::read_only).value();
    print_line(printable(backend->traits().location) + " " + state_of(*backend));
    if (config.restore_backend) check_restore_source(*config.restore_backend);
    print_snapshot_options(config.save, config.restore);
    if (config.save.keep) {
        const auto supported = check_snapshot_support(*backend, {config.save});
        if (!supported) throw UsageError(supported.error().message);
    }
    return Exit::fine;
}

} // namespace

Command check_command() {
    return {"check",
            "Check a config, and show where it leads",
            R"(Opens the store read-only, and prints each option as the plugin gets it, secrets aside.
A store that does not exist yet is fine. To read every record, use `cairn verify`.

Examples:
  cairn check run.json
  cairn check 'file:~/checkpoints/{{date}}')",
            {store_parameter},
            run_check};
}

} // namespace cairn::cli
