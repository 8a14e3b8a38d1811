#include "harness/show.hpp"

#include <cairn/text.hpp>

namespace cairn::conformance {
namespace {

using std::to_string;

std::string show_bytes(std::string_view bytes, std::size_t longest) {
    if (bytes.size() <= longest) return quote(bytes);
    return quote(bytes.substr(0, longest)) + "... (" + to_string(bytes.size()) + " bytes)";
}

std::string show_id(std::string_view id) {
    return show_bytes(id, 40);
}

} // namespace

std::string show(const RecordView& record) {
    return "{" + show_id(record.id) + ", step " + to_string(record.time_step) + ", time " +
           to_string(record.simulation_timestamp) + ", epoch " + to_string(record.checkpoint_epoch) + ", payload " +
           show_bytes({record.payload.data(), record.payload.size()}, 16) + "}";
}

std::string show(const Query& query) {
    if (query.kind == Query::Kind::latest) return "find_latest(" + show_id(query.id) + ")";
    return (query.kind == Query::Kind::at_step ? "find_at_step(" : "find_at_simulation_timestamp(") +
           show_id(query.id) + ", " + to_string(query.value) + ")";
}

std::string show(const Filter& filter) {
    const Filter all;
    std::string text = filter.id ? "id " + show_id(*filter.id) : "any id";
    if (filter.first_step != all.first_step) text += ", from step " + to_string(filter.first_step);
    if (filter.last_step != all.last_step) text += ", to step " + to_string(filter.last_step);
    if (filter.epoch) text += ", epoch " + to_string(*filter.epoch);
    return "{" + text + "}";
}

std::string show(Durability durability) {
    return durability == Durability::strict ? "strict" : "relaxed";
}

std::string show(BackendError::Kind kind) {
    if (kind == BackendError::Kind::NotFound) return "NotFound";
    return kind == BackendError::Kind::Corrupted ? "Corrupted" : "IOError";
}

std::string show(const BackendError& error) {
    return show(error.kind) + (error.message.empty() ? ", with no message" : ": " + printable(error.message));
}

std::string show(const std::vector<BackendError>& errors) {
    std::string text;
    for (const BackendError& error : errors) text += (text.empty() ? "" : "; ") + show(error);
    return text;
}

std::string show(const Result<Record>& result) {
    return result ? show(RecordView(*result)) : show(result.error());
}

} // namespace cairn::conformance
