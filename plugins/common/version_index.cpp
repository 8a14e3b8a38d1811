#include "common/version_index.hpp"

#include <cairn/result.hpp>

#include <algorithm>
#include <bit>
#include <functional>
#include <tuple>

namespace cairn::common {

namespace {

constexpr std::uint32_t longest_walk = 16;
constexpr Query latest_query{{}, Query::Kind::latest};

std::uint32_t hash_of(std::string_view id) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>{}(id));
}

} // namespace

std::size_t VersionIndex::slot_of(std::string_view id, std::uint32_t hash) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = hash & mask;
    while (slots_[at].id != none && (slots_[at].hash != hash || ids_[slots_[at].id].text() != id)) at = (at + 1) & mask;
    return at;
}

const VersionIndex::Id* VersionIndex::find_id(std::string_view id) const {
    if (slots_.empty()) return nullptr;
    const std::uint32_t number = is_id(next_found_, id) ? next_found_ : slots_[slot_of(id, hash_of(id))].id;
    next_found_ = number + 1;
    return number == none ? nullptr : &ids_[number];
}

void VersionIndex::reserve(std::size_t more) {
    make_room(links_, more);
    // Later records mostly repeat the ids of the first.
    if (!ids_.empty()) return;
    ids_.reserve(more);
    make_slots_for(more);
}

void VersionIndex::expect(std::string_view id) const {
    if (!guesses_hold_ && !slots_.empty()) __builtin_prefetch(&slots_[hash_of(id) & (slots_.size() - 1)]);
}

void VersionIndex::make_slots_for(std::size_t ids) {
    if (ids * 2 <= slots_.size()) return;
    BigVector<Slot> larger(std::bit_ceil(ids * 2));
    const std::size_t mask = larger.size() - 1;
    for (const Slot& slot : slots_) {
        if (slot.id == none) continue;
        std::size_t at = slot.hash & mask;
        while (larger[at].id != none) at = (at + 1) & mask;
        larger[at] = slot;
    }
    slots_ = std::move(larger);
}

const char* VersionIndex::keep(std::string_view id) {
    if (id_bytes_.empty() || id_bytes_.back().size() + id.size() > id_bytes_.back().capacity()) {
        constexpr std::size_t most_doublings = 14;
        BigVector<char> chunk;
        chunk.reserve(std::max(id.size(), std::size_t{1024} << std::min(id_bytes_.size(), most_doublings)));
        id_bytes_.push_back(std::move(chunk));
    }
    BigVector<char>& chunk = id_bytes_.back();
    chunk.resize(chunk.size() + id.size());
    char* const kept = chunk.data() + (chunk.size() - id.size());
    id.copy(kept, id.size());
    return kept;
}

std::uint32_t VersionIndex::intern(std::string_view id) {
    const std::uint32_t expected = links_.empty() ? 0 : links_.back().id + 1;
    guesses_hold_ = is_id(expected, id);
    if (guesses_hold_) return expected;

    make_slots_for(ids_.size() + 1);
    const std::uint32_t hash = hash_of(id);
    Slot& slot = slots_[slot_of(id, hash)];
    if (slot.id == none) {
        ids_.push_back({keep(id), static_cast<std::uint32_t>(id.size())});
        slot = {hash, static_cast<std::uint32_t>(ids_.size() - 1)};
    }
    return slot.id;
}

bool VersionIndex::beats(const Query& query, Entry a, Entry b) const {
    const auto order = kit::compare_candidates(query, moment(a), moment(b));
    return std::is_neq(order) ? std::is_gt(order) : std::pair(run_of(a).rank, a) > std::pair(run_of(b).rank, b);
}

/// Visits the entries that match until `visit` returns false. Those of a History come best first.
template <class Visit> void VersionIndex::each_candidate(const Id& id, const Query& query, const Visit& visit) const {
    if (id.history == none) {
        for (Entry entry = id.last; entry != none; entry = links_[entry].previous) {
            if (kit::matches(query, moment(entry)) && !visit(entry)) return;
        }
        return;
    }
    const bool timed = query.kind == Query::Kind::at_time;
    const std::vector<Entry>& sorted = timed ? histories_[id.history].by_time : histories_[id.history].by_step;
    auto end = std::partition_point(sorted.begin(), sorted.end(), [&](Entry entry) {
        return query.kind == Query::Kind::latest || (timed ? moment(entry).time : moment(entry).step) <= query.value;
    });
    while (end != sorted.begin() && kit::matches(query, moment(*(end - 1))) && visit(*(end - 1))) --end;
}

std::optional<VersionIndex::Entry> VersionIndex::winner(const Id& id, const Query& query, Entry limit) const {
    if (query.kind == Query::Kind::latest && id.latest < limit) return id.latest;
    std::optional<Entry> best;
    each_candidate(id, query, [&](Entry entry) {
        if (entry < limit && (!best || beats(query, entry, *best))) best = entry;
        return !best || id.history == none;
    });
    return best;
}

std::optional<VersionIndex::Entry> VersionIndex::last_write(const Id& id, const kit::Moment& at, Entry limit) const {
    if (id.latest != none && at.step > moment(id.latest).step) return std::nullopt;
    // A store may give every record the same step, or the same time.
    const bool same_step_throughout =
        id.history != none && moment(histories_[id.history].by_step.front()).step == at.step;
    const Query query =
        same_step_throughout ? Query{{}, Query::Kind::at_time, at.time} : Query{{}, Query::Kind::at_step, at.step};
    std::optional<Entry> found;
    each_candidate(id, query, [&](Entry entry) {
        if (entry < limit && links_[entry].replaced_by >= limit && moment(entry) == at) found = entry;
        return !found && (id.history == none || moment(entry).epoch >= at.epoch);
    });
    return found;
}

/// REQUIRES: both lists have room.
void VersionIndex::insert(History& history, Entry entry) const {
    const auto place = [&](std::vector<Entry>& sorted, std::int64_t kit::Moment::*key) {
        const auto order = [&](Entry of) { return std::tuple(moment(of).*key, moment(of).epoch, run_of(of).rank, of); };
        const bool last = sorted.empty() || order(sorted.back()) < order(entry);
        sorted.insert(last ? sorted.end() : std::ranges::upper_bound(sorted, order(entry), {}, order), entry);
    };
    place(history.by_step, &kit::Moment::step);
    place(history.by_time, &kit::Moment::time);
}

void VersionIndex::start_history(Id& id) {
    History history;
    history.by_step.reserve(std::size_t{2} * id.count);
    history.by_time.reserve(std::size_t{2} * id.count);
    for (Entry entry = id.last; entry != none; entry = links_[entry].previous) insert(history, entry);
    histories_.push_back(std::move(history));
    id.history = static_cast<std::uint32_t>(histories_.size() - 1);
}

void VersionIndex::add(std::string_view id_text, const kit::Moment& at, std::uint32_t rank) {
    const Entry entry = size();
    if (entry == none - 1) fail(io_error("index a store: it has more than 4,294,967,294 records"));
    const std::uint32_t number = intern(id_text);
    Id& id = ids_[number];
    if (id.history == none && id.count >= longest_walk) start_history(id);
    if (id.history != none) {
        make_room(histories_[id.history].by_step, 1);
        make_room(histories_[id.history].by_time, 1);
    }
    make_room(links_, 1);
    make_room(runs_, 1);

    if (id.latest == none) id.latest = winner(id, latest_query, entry).value_or(none);
    const std::optional<Entry> same = last_write(id, at, entry);
    if (runs_.empty() || runs_.back().moment != at || runs_.back().rank != rank) runs_.push_back({at, rank, entry});
    links_.push_back({number, static_cast<std::uint32_t>(runs_.size() - 1), id.last, none});
    if (same && beats(latest_query, entry, *same)) links_[*same].replaced_by = entry;
    else if (same) links_[entry].replaced_by = *same;

    if (id.latest == none || beats(latest_query, entry, id.latest)) id.latest = entry;
    if (id.history != none) insert(histories_[id.history], entry);
    id.last = entry;
    ++id.count;
}

void VersionIndex::truncate(Entry count) noexcept {
    while (size() > count) {
        const Entry entry = size() - 1;
        Id& id = ids_[links_[entry].id];
        each_candidate(id, {{}, Query::Kind::at_step, moment(entry).step}, [&](Entry other) {
            if (links_[other].replaced_by == entry) links_[other].replaced_by = none;
            return true;
        });
        if (id.history != none) {
            std::erase(histories_[id.history].by_step, entry);
            std::erase(histories_[id.history].by_time, entry);
        }
        id.last = links_[entry].previous;
        id.latest = none;
        --id.count;
        if (runs_.back().first == entry) runs_.pop_back();
        links_.pop_back();
    }
}

std::optional<VersionIndex::Entry> VersionIndex::find(const Query& query, Entry limit) const {
    const Id* id = find_id(query.id);
    return id ? winner(*id, query, limit) : std::nullopt;
}

bool VersionIndex::holds(std::string_view id_text, const kit::Moment& at, Entry limit) const {
    const Id* id = find_id(id_text);
    return id && id->count > 0 && last_write(*id, at, limit);
}

std::vector<VersionIndex::Entry> VersionIndex::select(const Filter& filter, Entry limit) const {
    std::vector<Entry> chosen;
    const auto consider = [&](Entry entry) {
        const bool current = entry < limit && links_[entry].replaced_by >= limit;
        if (current && filter.passes(moment(entry).step, moment(entry).epoch)) chosen.push_back(entry);
        return true;
    };
    if (filter.id) {
        const Id* id = find_id(*filter.id);
        const bool one_step = filter.first_step == filter.last_step;
        if (id)
            each_candidate(*id, one_step ? Query{{}, Query::Kind::at_step, filter.first_step} : latest_query, consider);
        std::ranges::sort(chosen);
        return chosen;
    }
    for (std::size_t run = 0; run < runs_.size(); ++run) {
        if (!filter.passes(runs_[run].moment.step, runs_[run].moment.epoch)) continue;
        const Entry end = run + 1 < runs_.size() ? runs_[run + 1].first : size();
        for (Entry entry = runs_[run].first; entry < end; ++entry) consider(entry);
    }
    return chosen;
}

} // namespace cairn::common
