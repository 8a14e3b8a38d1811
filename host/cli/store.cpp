#include "store.hpp"

namespace cairn::cli {

std::shared_ptr<RecordBackend> open_store(const Arguments& arguments, Access access, std::string_view parameter) {
    return open_backend(loaded(load_config(arguments.text(parameter))).backend, access).value();
}

Result<void> walk(RecordBackend& backend, const Filter& filter, Payloads payloads, Progress& progress,
                  const std::function<void(const StoredRecord&)>& visit) {
    // Kept apart from the walk's own error, so that damage elsewhere is not taken for damage here.
    Result<void> visited;
    Result<void> listed = backend.list(filter, payloads, [&](const StoredRecord& record) {
        progress.add(record.payload_size);
        visited = guarded([&] { visit(record); });
        return visited.has_value();
    });
    visited.value();
    if (!listed && listed.error().kind != BackendError::Kind::Corrupted) listed.value();
    return listed;
}

void print_damage(const Damage& damage) {
    print_line("damaged: " + (damage.record ? format_version(*damage.record) + ": " : "") + printable(damage.message));
}

void finalize(RecordBackend& backend) {
    finalize_all(backend).value();
}

Writers writers_of(const Arguments& arguments) {
    return arguments.has("--writers-stopped") ? Writers::stopped : Writers::may_be_running;
}

std::string describe_skipped(std::uint64_t files) {
    return "left " + count_of(files, "file") + " whose writer may be alive; once none is, add --writers-stopped";
}

void warn_unless_persistent(const RecordBackend& backend) {
    if (backend.traits().capabilities.has(Capability::persistent)) return;
    warn(backend.traits().location + " is not persistent: what was written is gone when this command ends");
}

} // namespace cairn::cli
