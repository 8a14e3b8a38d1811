// Values as a failure prints them.
#pragma once

#include <cairn/record_backend.hpp>

#include <string>

namespace cairn::conformance {

std::string show(const RecordView& record);
std::string show(const Query& query);
std::string show(const Filter& filter);
std::string show(Durability durability);
std::string show(BackendError::Kind kind);
std::string show(const BackendError& error);
std::string show(const std::vector<BackendError>& errors);
std::string show(const Result<Record>& result);

} // namespace cairn::conformance
