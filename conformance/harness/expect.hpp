// The words in which checks are written. A call that does not go as stated fails the check there and then.
#pragma once

#include "harness/board.hpp"
#include "harness/show.hpp"

namespace cairn::conformance {

using Backend = std::shared_ptr<RecordBackend>;
using Records = std::vector<Record>;
using Kind = BackendError::Kind;

inline constexpr std::int64_t usual_epoch = 1000;

/// The value of a call that has to succeed.
template <class AnyResult> auto must(AnyResult result) {
    if (!result) violated("success", show(result.error()));
    if constexpr (!std::is_void_v<typename AnyResult::value_type>) return std::move(*result);
}

template <class AnyResult> void expect_error(const AnyResult& result, Kind kind) {
    if (!result) {
        if (result.error().kind != kind) violated(show(kind), show(result.error()));
    } else if constexpr (std::is_same_v<AnyResult, Result<Record>>) {
        violated(show(kind), show(result));
    } else {
        violated(show(kind), "success");
    }
}

void expect(bool holds, const std::string& expected, const std::string& got);
void expect_record(const Result<Record>& found, const Record& wanted);
/// The same versions, with those of each id in the same order.
void expect_records(Records found, Records wanted);

/// `size` bytes that depend on `seed` and do not compress.
std::vector<char> noise(std::size_t size, std::uint64_t seed);
/// Caps the payloads that `state` makes from now on.
void limit_payloads(std::uint64_t size);
/// A record whose time follows from its step, and whose payload is its own.
Record state(std::string id, std::int64_t step, std::size_t size = 12);
/// The ids `cat-0`, `cat-1` and so on, at one step.
Records states(int count, std::int64_t step, std::size_t size = 12);
Record version(std::string id, std::int64_t step, std::int64_t time, std::int64_t epoch, std::string_view payload);
Records joined(Records first, const Records& second);
/// An id one byte over the limit, which every backend has to refuse.
Record unwritable();

Result<std::unique_ptr<Writer>> try_begin(const Backend& backend, Durability durability = Durability::relaxed,
                                          std::int64_t epoch = usual_epoch);
/// A Writer that has written `records`.
std::unique_ptr<Writer> begin(const Backend& backend, const Records& records = {},
                              Durability durability = Durability::relaxed);
/// One whole event. The result is its first error.
Result<void> try_save(const Backend& backend, const Records& records, Durability durability);
void save(const Backend& backend, const Records& records, Durability durability = Durability::relaxed);

Result<Record> find(Reader& reader, const Query& query);
// Each through a Reader of its own, whose failure to open is the lookup's.
Result<Record> find(const Backend& backend, const Query& query, IdPredicate scope = {});
Result<Record> latest(const Backend& backend, std::string_view id);
Result<Record> at_step(const Backend& backend, std::string_view id, std::int64_t step);
Result<Record> at_time(const Backend& backend, std::string_view id, std::int64_t time);

/// The three lookups that find `record`, if it is the only one of its id.
std::array<Query, 3> queries_for(const Record& record);
/// Each record is found at its step.
void expect_holds(const Backend& backend, const Records& records);
/// No record is found at its step.
void expect_lacks(const Backend& backend, const Records& records);

/// Adds to `into` what a list or verify visits.
RecordVisitor collect(Records& into);
Records listed(const Backend& backend, const Filter& filter = {});
void erase(const Backend& backend, const std::vector<Filter>& filters, Writers writers = Writers::stopped);

} // namespace cairn::conformance
