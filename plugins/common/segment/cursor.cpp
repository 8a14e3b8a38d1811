#include "common/segment/cursor.hpp"

namespace cairn::segment {

namespace {

// A smaller index stays in the processor's cache by itself.
constexpr std::uint64_t fewest_keys_to_prefetch = 16 << 10;
// From this many records in a row, the next one is being read ahead anyway.
constexpr std::uint64_t shortest_streak = 2;

Wanted wanted_by(const Query& query) {
    Wanted wanted(query.id);
    if (query.kind == Query::Kind::at_step) wanted.steps = {query.value, query.value};
    if (query.kind == Query::Kind::at_time) wanted.times = {query.value, query.value};
    return wanted;
}

std::size_t thread_number() {
    static std::atomic<std::size_t> threads = 0;
    thread_local const std::size_t number = threads++;
    return number;
}

} // namespace

bool Cursor::find(const Catalog& catalog, const Query& query, RecordSink& sink) {
    const auto loses_to = [&](const Place& a, const Place& b) {
        const std::strong_ordering order = kit::compare_candidates(query, a.moment, b.moment);
        return std::is_eq(order) ? written_before(a, b) : std::is_lt(order);
    };
    const auto deliver = [&](const Place& place) {
        FrameReader* frames = open(place, query.id, Payloads::read);
        if (!frames) return false;
        prefetch_next(catalog, place, *frames);
        if (!frames->read_into(sink)) fail(damaged_payload(*frames));
        return true;
    };

    Wanted wanted = wanted_by(query);
    wanted.newest_only = query.kind == Query::Kind::latest;
    wanted.holder = holder_of(query.id);
    places_.clear();
    catalog.search(wanted, [&](const Segment& segment) {
        const bool has_hash = collect(segment, wanted);
        if (wanted.newest_only && !places_.empty()) wanted.steps.first = places_.back().moment.step;
        return has_hash;
    });
    if (places_.empty()) return false;
    if (deliver(*std::ranges::max_element(places_, loses_to))) return true;

    // Another id has the same hash. Try every candidate, best first.
    wanted = wanted_by(query);
    places_.clear();
    catalog.search(wanted, [&](const Segment& segment) { return collect(segment, wanted); });
    std::ranges::sort(places_, loses_to);
    return std::any_of(places_.rbegin(), places_.rend(), deliver);
}

Result<void> Cursor::list(const Catalog& catalog, const Filter& filter, Payloads payloads, const RecordVisitor& visit) {
    const std::string_view id = filter.id.value_or("");
    Wanted wanted(id);
    wanted.steps = {filter.first_step, filter.last_step};
    wanted.epoch = filter.epoch;
    wanted.holder = holder_of(id);
    DamageLog damage;
    places_.clear();
    catalog.search(wanted, [&](const Segment& segment) {
        bool has_hash = true;
        damage.survive([&] { has_hash = collect(segment, wanted); });
        return has_hash;
    });
    if (places_.size() > 1) drop_overwritten(id);

    for (const Place& place : places_) {
        std::optional<StoredRecord> record;
        damage.survive([&] {
            FrameReader* frames = open(place, id, payloads);
            if (!frames) return;
            prefetch_next(catalog, place, *frames);
            record = payloads == Payloads::read ? frames->read_whole() : frames->record();
            if (!record) fail(damaged_payload(*frames));
        });
        if (record && !visit(*record)) return {};
    }
    return damage.outcome();
}

bool Cursor::is_overwritten(const Catalog& catalog, std::string_view id, const Place& place, Origin origin,
                            DamageLog& damage) {
    Wanted wanted(id);
    wanted.steps = {place.moment.step, place.moment.step};
    wanted.times = {place.moment.time, place.moment.time};
    wanted.epoch = place.moment.epoch;
    places_.clear();
    catalog.search(wanted, [&](const Segment& segment) {
        bool has_hash = true;
        if (segment.name().origin < origin) return true;
        damage.survive([&] {
            if (&segment != place.segment || segment.index().has_repeats()) has_hash = collect(segment, wanted);
        });
        return has_hash;
    });
    bool overwritten = false;
    damage.survive([&] {
        overwritten = std::ranges::any_of(
            places_, [&](const Place& other) { return written_before(place, other) && may_be(other, id); });
    });
    return overwritten;
}

bool Cursor::collect(const Segment& segment, const Wanted& wanted) {
    if (collect_next(segment, wanted)) return true;
    used_tables_ = true;
    return segment.index().find(wanted, page_, [&](const Entry& entry, const Moment& moment) {
        places_.push_back({&segment, entry.offset, entry.size, moment});
    });
}

/// Engines tend to restore ids in the order in which they saved them, so the id may be next in a lane.
std::uint64_t Cursor::holder_of(std::string_view id) {
    for (Lane& lane : lanes_) {
        if (lane.streak < shortest_streak) continue;
        // A fault there may be another id's.
        if (!lane.is_at_next)
            lane.is_at_next = guarded([&] { return lane.frames->read_record_head(lane.next); }) == true;
        if (!lane.is_at_next) lane.streak = 0;
        else if (lane.frames->record().id == id) return lane.serial;
    }
    return 0;
}

/// Takes the holder's next frame where the tables could say no more.
bool Cursor::collect_next(const Segment& segment, const Wanted& wanted) {
    if (segment.serial() != wanted.holder) return false;
    const FrameReader& frames = *lane_for(segment).frames;
    const Moment moment = kit::moment_of(frames.record());
    if (!segment.index().has_no_rival(wanted, moment.step)) return false;
    if (wanted.takes(moment)) places_.push_back({&segment, frames.offset(), stored_size(frames.size()), moment});
    return true;
}

Cursor::Lane& Cursor::lane_for(const Segment& segment) {
    for (Lane& lane : lanes_) {
        if (lane.serial == segment.serial()) return lane;
    }
    Lane& lane = lanes_.at(next_lane_++ % lane_count);
    lane = {.frames = lane.frames ? std::move(lane.frames) : std::make_unique<FrameReader>(helped_)};
    lane.frames->attach(segment.source(), segment.name().seed(), segment.index().frames_end());
    lane.serial = segment.serial();
    return lane;
}

/// Null if the record there belongs to another id with the same hash.
FrameReader* Cursor::open(const Place& place, std::string_view id, Payloads payloads) {
    Lane& lane = lane_for(*place.segment);
    FrameReader& frames = *lane.frames;
    const bool is_checked = std::exchange(lane.is_at_next, false) && frames.offset() == place.offset;
    const std::uint64_t size = payloads == Payloads::read ? place.size : std::min<std::uint32_t>(place.size, 4096);
    if (!(is_checked || frames.read_head(place.offset, size)) || frames.kind() != FrameKind::record ||
        kit::moment_of(frames.record()) != place.moment) {
        fail(damage_in(frames.source(), place.offset,
                       "the record of " + quote(id) + " at step " + std::to_string(place.moment.step) +
                           " fails its checksum or is cut short"));
    }
    lane.streak = place.offset - lane.next <= sizeof(FramePrefix) ? lane.streak + 1 : 0;
    lane.next = frames.end();
    return frames.record().id == id ? &frames : nullptr;
}

/// A damaged write counts, so that the one it replaced never stands in for it.
bool Cursor::may_be(const Place& place, std::string_view id) {
    bool is_other_id = false;
    DamageLog().survive([&] { is_other_id = open(place, id, Payloads::skip) == nullptr; });
    return !is_other_id;
}

/// Leaves the last write of each version, in write order.
void Cursor::drop_overwritten(std::string_view id) {
    std::ranges::sort(places_, [](const Place& a, const Place& b) {
        return a.moment != b.moment ? a.moment < b.moment : written_before(b, a);
    });
    std::size_t kept = 0;
    for (const Place& place : places_) {
        if (kept == 0 || places_[kept - 1].moment != place.moment) places_[kept++] = place;
        else if (!may_be(places_[kept - 1], id)) places_[kept - 1] = place;
    }
    places_.resize(kept);
    std::ranges::sort(places_, written_before);
}

/// Guesses that the ids after this one in the file are looked up next.
void Cursor::prefetch_next(const Catalog& catalog, const Place& place, const FrameReader& frames) {
    const Index& index = place.segment->index();
    if (!std::exchange(used_tables_, false) || index.key_count() < fewest_keys_to_prefetch) return;
    const auto id = frames.id_after_next();
    if (!id) return;
    const std::uint64_t later_hash = hash_id(*id);
    catalog.prefetch(later_hash);
    index.prefetch(std::exchange(next_hash_, later_hash), later_hash);
}

CursorPool::Loan::Loan(CursorPool& pool)
    : helped_(pool.helped_), slot_(&pool.slots_[thread_number() % pool.slots_.size()]) {
    if (slot_->lent.exchange(true, std::memory_order_acquire)) slot_ = nullptr;
}

Cursor* CursorPool::Loan::operator->() {
    std::unique_ptr<Cursor>& cursor = slot_ ? slot_->cursor : spare_;
    if (!cursor) cursor = std::make_unique<Cursor>(helped_);
    return cursor.get();
}

void CursorPool::clear() {
    for (Slot& slot : slots_) {
        if (slot.lent.exchange(true, std::memory_order_acquire)) continue;
        slot.cursor.reset();
        slot.lent.store(false, std::memory_order_release);
    }
}

} // namespace cairn::segment
