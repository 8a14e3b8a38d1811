// Values in their C++ form and in their C form, for both sides of the plugin boundary.
#pragma once

#include <cairn/abi.h>
#include <cairn/record_backend.hpp>

#include <optional>
#include <string_view>

namespace cairn::abi {

inline cairn_bytes to_c(std::string_view bytes) {
    return {bytes.data(), bytes.size()};
}
inline std::string_view from_c(cairn_bytes bytes) {
    return {bytes.data, bytes.size};
}

inline cairn_record to_c(const StoredRecord& record) {
    return {to_c(record.id),
            record.time_step,
            record.simulation_timestamp,
            record.checkpoint_epoch,
            {record.payload.data(), record.payload.size()},
            record.payload_size};
}
inline StoredRecord from_c(const cairn_record& record) {
    return {{from_c(record.id), record.step, record.time, {record.payload.data, record.payload.size}, record.epoch},
            record.payload_size};
}

static_assert(static_cast<int>(Query::Kind::at_step) == CAIRN_AT_STEP &&
              static_cast<int>(Query::Kind::at_time) == CAIRN_AT_TIME);

inline cairn_query to_c(const Query& query) {
    return {to_c(query.id), static_cast<std::int32_t>(query.kind), query.value};
}
inline Query from_c(const cairn_query& query) {
    return {from_c(query.id), static_cast<Query::Kind>(query.kind), query.value};
}

/// The result points into `filter` and at `id`.
inline cairn_filter to_c(const Filter& filter, cairn_bytes& id) {
    id = to_c(filter.id.value_or(std::string_view{}));
    return {filter.id ? &id : nullptr, filter.first_step, filter.last_step, filter.epoch ? &*filter.epoch : nullptr};
}
inline Filter from_c(const cairn_filter& filter) {
    return {filter.id ? std::optional(from_c(*filter.id)) : std::nullopt, filter.first_step, filter.last_step,
            filter.epoch ? std::optional(*filter.epoch) : std::nullopt};
}

inline cairn_maintenance to_c(const MaintenanceReport& report) {
    return {report.files_removed, report.files_added, report.bytes_removed, report.bytes_added, report.files_skipped};
}
inline MaintenanceReport from_c(const cairn_maintenance& report) {
    return {report.files_removed, report.files_added, report.bytes_removed, report.bytes_added, report.files_skipped};
}

inline cairn_status to_status(BackendError::Kind kind) {
    if (kind == BackendError::Kind::NotFound) return CAIRN_NOT_FOUND;
    return kind == BackendError::Kind::Corrupted ? CAIRN_CORRUPTED : CAIRN_IO_ERROR;
}
inline BackendError::Kind to_kind(cairn_status status) {
    if (status == CAIRN_NOT_FOUND) return BackendError::Kind::NotFound;
    return status == CAIRN_CORRUPTED ? BackendError::Kind::Corrupted : BackendError::Kind::IOError;
}

inline cairn_status report(const cairn_errors* errors, const BackendError& error) noexcept {
    errors->report(errors->context, to_status(error.kind), to_c(error.message));
    return to_status(error.kind);
}

/// Runs C++ for a caller in C. `body` returns nothing or Result<void>, and may throw.
template <class Body>
[[gnu::always_inline]] inline cairn_status serve(const cairn_errors* errors, Body&& body) noexcept {
    const Result<void> result = guarded(std::forward<Body>(body));
    return result ? cairn_status{CAIRN_OK} : report(errors, result.error());
}

/// Calls C from C++. `body` takes a `const cairn_errors*` and returns a status.
template <class Body> [[gnu::always_inline]] inline Result<void> call(Body&& body) noexcept {
    std::optional<std::string> message;
    const cairn_errors errors{&message, [](void* context, cairn_status, cairn_bytes text) {
                                  auto& kept = *static_cast<std::optional<std::string>*>(context);
                                  try {
                                      if (!kept) kept.emplace(from_c(text));
                                  } catch (...) {
                                      kept = current_error().message;
                                  }
                              }};
    const cairn_status status = std::forward<Body>(body)(&errors);
    if (status == CAIRN_OK) return {};
    return Failure({to_kind(status), std::move(message).value_or("")});
}

/// Tests an id against the host's scope. Raises IOError if the test itself failed.
inline bool contains(const cairn_scope& scope, std::string_view id) {
    if (!scope.contains) return true;
    const auto tested = call([&](auto* errors) { return scope.contains(scope.context, to_c(id), errors); });
    if (tested || tested.error().kind == BackendError::Kind::NotFound) return tested.has_value();
    fail(io_error("find " + quote(id) + ": the Reader's scope threw: " + tested.error().message));
}

} // namespace cairn::abi
