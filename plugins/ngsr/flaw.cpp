#include "ngsr/flaw.hpp"

#include "common/catalog.hpp"

#include <limits>

namespace cairn::ngsr {

Header Flaw::header() const {
    HeaderBytes padded{};
    remains.copy(padded.data(), padded.size());
    return Header::decode(padded.data());
}

bool Flaw::could_be(std::string_view id) const {
    if (knows(payload_size_at) && id.size() != header().id_size) return false;
    return !knows(header_size) || id.starts_with(std::string_view(remains).substr(header_size));
}

std::optional<StoredRecord> Flaw::lost() const {
    const Header known = header();
    if (!knows(header_size + known.id_size)) return std::nullopt;
    return common::without_payload(std::string_view(remains).substr(header_size), known.moment, known.payload_size);
}

bool Flaw::could_win(const Query& query, const std::optional<kit::Moment>& best) const {
    // A cut id could be anyone's next step.
    if (query.kind == Query::Kind::latest && !lost()) return true;
    if (!could_be(query.id)) return false;

    kit::Moment strongest = header().moment;
    if (!knows(time_at)) strongest.step = query.value;
    if (!knows(epoch_at)) strongest.time = query.value;
    if (!knows(id_size_at)) strongest.epoch = std::numeric_limits<std::int64_t>::max();
    return kit::matches(query, strongest) && (!best || std::is_gteq(kit::compare_candidates(query, strongest, *best)));
}

bool Flaw::could_pass(const Filter& filter) const {
    if (filter.id && !could_be(*filter.id)) return false;
    const kit::Moment known = header().moment;
    return filter.passes(knows(time_at) ? known.step : filter.first_step,
                         knows(id_size_at) ? known.epoch : filter.epoch.value_or(0));
}

} // namespace cairn::ngsr
