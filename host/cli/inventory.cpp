#include "inventory.hpp"

#include "store.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>

namespace cairn::cli {
namespace {

template <class Range> Digest digest_of(const Range& range) {
    const auto bytes = std::as_bytes(std::span(range));
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    return {hash.low64, hash.high64};
}

Digest key_of(const Digest& id, std::int64_t step, std::int64_t time, std::int64_t epoch) {
    return digest_of(
        std::array{static_cast<std::int64_t>(id.low), static_cast<std::int64_t>(id.high), step, time, epoch});
}

Digest version_key(const Digest& id, const RecordView& record) {
    return key_of(id, record.time_step, record.simulation_timestamp, record.checkpoint_epoch);
}

struct LowBits {
    std::size_t operator()(const Digest& digest) const { return digest.low; }
};
using Positions = boost::unordered_flat_map<Digest, std::size_t, LowBits>;

bool advance(Positions& latest, const Digest& key, std::size_t position) {
    std::size_t& highest = latest[key];
    highest = std::max(highest, position);
    return highest == position;
}

} // namespace

struct Inventory::Tables {
    Positions versions;
    // Versions tie when they share an id, an epoch, and either a step or a time.
    Positions latest_at_step;
    Positions latest_at_time;
};

Inventory::Inventory() : tables_(std::make_unique<Tables>()) {}
Inventory::~Inventory() = default;

Result<void> Inventory::read(RecordBackend& backend, std::string activity) {
    Progress progress(std::move(activity));
    return walk(backend, {}, Payloads::read, progress, [&](const StoredRecord& record) {
        tables_->versions[version_key(digest_of(record.id), record)] = entries_.size();
        entries_.push_back({std::string(record.id), record.time_step, record.simulation_timestamp,
                            record.checkpoint_epoch, digest_of(record.payload)});
    });
}

Inventory::Match Inventory::match(const RecordView& record) {
    const Digest id = digest_of(record.id);
    const auto found = tables_->versions.find(version_key(id, record));
    if (found == tables_->versions.end()) return Match::absent;
    Entry& entry = entries_[found->second];
    entry.matched = true;
    if (entry.payload != digest_of(record.payload)) return Match::other_payload;
    return advance_ties(record, id, found->second) ? Match::same : Match::other_order;
}

void Inventory::note_written(const RecordView& record) {
    if (!entries_.empty()) advance_ties(record, digest_of(record.id), entries_.size() + written_++);
}

bool Inventory::advance_ties(const RecordView& record, const Digest& id, std::size_t position) {
    const std::int64_t epoch = record.checkpoint_epoch;
    const bool by_step = advance(tables_->latest_at_step, key_of(id, record.time_step, 0, epoch), position);
    const bool by_time = advance(tables_->latest_at_time, key_of(id, 0, record.simulation_timestamp, epoch), position);
    return by_step && by_time;
}

void Inventory::for_each_unmatched(const std::function<void(const RecordView&)>& visit) const {
    for (const Entry& entry : entries_) {
        if (!entry.matched) visit({entry.id, entry.step, entry.time, {}, entry.epoch});
    }
}

} // namespace cairn::cli
