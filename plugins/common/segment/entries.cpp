#include "common/segment/entries.hpp"

#include <cairn/result.hpp>

#include <algorithm>
#include <numeric>
#include <tuple>

namespace cairn::segment {

namespace {

bool in_index_order(const Entry& a, const Entry& b) {
    return std::tie(a.hash, a.moment, a.offset) < std::tie(b.hash, b.moment, b.offset);
}

/// Hashes are spread evenly, so one pass on their top bits leaves only a few entries to sort in each bucket.
template <class Renumber> BigVector<Entry> sorted_copy(std::span<const Entry> entries, const Renumber& renumber) {
    const unsigned bits = std::max(1U, static_cast<unsigned>(std::bit_width(entries.size() / 2)));
    const unsigned shift = 64 - bits;
    BigVector<std::uint32_t> next(std::size_t{1} << bits, 0);
    for (const Entry& entry : entries) ++next[entry.hash >> shift];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::uint32_t{0});

    BigVector<Entry> sorted(entries.size());
    for (const Entry& entry : entries) {
        sorted[next[entry.hash >> shift]++] = {entry.hash, entry.offset, entry.size, renumber(entry.moment)};
    }
    auto start = sorted.begin();
    for (const std::uint32_t end : next) {
        const auto stop = sorted.begin() + end;
        if (stop - start > 1 && !std::is_sorted(start, stop, in_index_order)) std::sort(start, stop, in_index_order);
        start = stop;
    }
    return sorted;
}

/// Divides `all` between `newest` and `older`.
void split_by_step(BigVector<Entry> all, SortedEntries& into) {
    const auto step_of = [&](const Entry& entry) { return into.moments[entry.moment].step; };
    into.has_repeats = std::adjacent_find(all.begin(), all.end(), [&](const Entry& a, const Entry& b) {
                           return a.hash == b.hash && step_of(a) == step_of(b);
                       }) != all.end();
    if (into.summary.steps.first >= into.summary.steps.last) {
        into.newest = std::move(all);
        return;
    }
    into.newest.reserve(all.size());
    std::size_t older = 0;
    for (std::size_t first = 0, end = 0; first < all.size(); first = end) {
        while (end < all.size() && all[end].hash == all[first].hash) ++end;
        const std::int64_t highest = step_of(all[end - 1]);
        for (std::size_t i = first; i < end; ++i) {
            if (step_of(all[i]) == highest) into.newest.push_back(all[i]);
            else all[older++] = all[i];
        }
    }
    all.resize(older);
    into.older = std::move(all);
}

} // namespace

void EntryLog::add(std::string_view id, const Moment& moment, std::uint64_t offset, std::uint64_t frame_size) {
    if (entries_.size() == max_size) fail(io_error("one event cannot hold more than 4 billion records"));
    const std::uint64_t hash = hash_id(id);
    // Room that is never touched costs nothing, and each move to new memory does.
    if (entries_.size() == entries_.capacity()) entries_.reserve(std::max<std::size_t>(16, 4 * entries_.size()));
    entries_.push_back({hash, offset, stored_size(frame_size), number_of(moment)});
    reserved_ids_ |= reserved_bits(id, hash);
}

std::uint32_t EntryLog::number_of(const Moment& moment) {
    if (!entries_.empty() && moments_[entries_.back().moment] == moment) return entries_.back().moment;
    if (const auto known = numbers_.find(moment); known != numbers_.end()) return known->second;
    moments_.push_back(moment);
    return numbers_[moment] = static_cast<std::uint32_t>(moments_.size() - 1);
}

SortedEntries EntryLog::sort(std::size_t first, std::size_t end) const {
    const std::span<const Entry> entries = std::span(entries_).subspan(first, end - first);
    SortedEntries sorted;
    for (const Entry& entry : entries) {
        const Moment& moment = moments_[entry.moment];
        if (sorted.moments.empty() || sorted.moments.back() != moment) sorted.moments.push_back(moment);
    }
    std::sort(sorted.moments.begin(), sorted.moments.end());
    sorted.moments.erase(std::unique(sorted.moments.begin(), sorted.moments.end()), sorted.moments.end());
    sorted.moments.shrink_to_fit();

    sorted.summary.reserved_ids = reserved_ids_;
    for (const Moment& moment : sorted.moments) {
        sorted.summary.steps.include({moment.step, moment.step});
        sorted.summary.times.include({moment.time, moment.time});
    }

    std::uint32_t last_number = std::numeric_limits<std::uint32_t>::max();
    std::uint32_t last_rank = 0;
    const auto rank_of = [&](std::uint32_t number) {
        if (std::exchange(last_number, number) != number) {
            const auto place = std::lower_bound(sorted.moments.begin(), sorted.moments.end(), moments_[number]);
            last_rank = static_cast<std::uint32_t>(place - sorted.moments.begin());
        }
        return last_rank;
    };
    split_by_step(sorted_copy(entries, rank_of), sorted);
    return sorted;
}

} // namespace cairn::segment
