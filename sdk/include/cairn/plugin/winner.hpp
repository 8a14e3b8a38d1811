// Which record answers a lookup.
#pragma once

#include <cairn/query.hpp>

#include <compare>
#include <cstdint>

namespace cairn::kit {

/// The step, time and epoch of a record. With an id, that is a version.
struct Moment {
    std::int64_t step = 0;
    std::int64_t time = 0;
    std::int64_t epoch = 0;

    auto operator<=>(const Moment&) const = default;
};

inline Moment moment_of(const RecordView& record) {
    return {record.time_step, record.simulation_timestamp, record.checkpoint_epoch};
}

/// Whether a record of the query's id, saved at `moment`, is a candidate.
inline bool matches(const Query& query, const Moment& moment) {
    if (query.kind == Query::Kind::latest) return true;
    return query.value == (query.kind == Query::Kind::at_step ? moment.step : moment.time);
}

/// Orders two candidates; the greater wins. Between equals, the later write wins.
inline std::strong_ordering compare_candidates(const Query& query, const Moment& a, const Moment& b) {
    if (query.kind == Query::Kind::latest && a.step != b.step) return a.step <=> b.step;
    return a.epoch <=> b.epoch;
}

/// The winner among the records of one id, given in write order, or null. `get_moment` takes an element.
template <class Records, class GetMoment>
const typename Records::value_type* choose_winner(const Query& query, const Records& records, GetMoment get_moment) {
    const typename Records::value_type* winner = nullptr;
    for (const auto& record : records) {
        const Moment moment = get_moment(record);
        if (!matches(query, moment)) continue;
        if (!winner || std::is_gteq(compare_candidates(query, moment, get_moment(*winner)))) winner = &record;
    }
    return winner;
}

} // namespace cairn::kit
