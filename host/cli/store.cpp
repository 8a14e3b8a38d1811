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
    const auto result = backend.finalize();
    if (result) return;
    const std::vector<BackendError>& errors = result.error();
    if (errors.empty()) fail(io_error("finalize " + backend.traits().location + ": it failed, and gave no reason"));
    for (const BackendError& error : std::span(errors).first(errors.size() - 1)) warn(error.message);
    fail(Failure(errors.back()));
}

void print_skipped_files(const MaintenanceReport& report) {
    if (report.files_skipped == 0) return;
    print_line("left " + count_of(report.files_skipped, "file") +
               " whose writer may be alive; once none is, add --writers-stopped");
}

void warn_unless_persistent(const RecordBackend& backend) {
    if (backend.traits().capabilities.has(Capability::persistent)) return;
    warn(backend.traits().location + " is not persistent: what was written is gone when this command ends");
}

} // namespace cairn::cli
