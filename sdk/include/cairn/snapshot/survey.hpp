// Every snapshot in a store, complete or not.
#pragma once

#include <cairn/snapshot/catalog.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

namespace cairn {

struct Survey {
    std::vector<Snapshot> snapshots;    ///< From the earliest to the latest.
    std::optional<BackendError> damage; ///< If set, manifests may be hidden.

    /// The last complete snapshot, or null.
    const Snapshot* latest() const {
        const auto found = std::find_if(snapshots.rbegin(), snapshots.rend(), std::mem_fn(&Snapshot::complete));
        return found == snapshots.rend() ? nullptr : &*found;
    }
};

namespace detail {
inline Survey survey(Catalog& catalog) {
    std::map<SnapshotKey, Snapshot> found;
    std::map<SnapshotKey, std::vector<int>> finished;
    catalog.discover({manifest::completion_id}, found);
    catalog.discover({manifest::run_id}, found);
    int ranks = 1;
    for (const auto& [key, snapshot] : found) ranks = std::max(ranks, snapshot.ranks);

    for (int rank = 0; rank < ranks; ++rank) {
        catalog.each_manifest({manifest::id_of(rank)}, [&](const StoredRecord& record, const manifest::Manifest& read) {
            Snapshot& snapshot = Catalog::entry_for(record, read.ranks, found);
            ranks = std::max(ranks, read.ranks);
            if (!Catalog::belongs(snapshot, rank, record, read)) return;
            finished[snapshot].push_back(rank);
            snapshot.records += read.records;
            snapshot.bytes += read.bytes;
        });
    }
    // A save that was cut short on every rank may have left rosters, but no manifest to say how many ranks it had.
    for (int rank = 0; rank < ranks; ++rank) {
        catalog.each({manifest::roster_id_of(rank)}, Payloads::skip,
                     [&](const StoredRecord& record) { Catalog::entry_for(record, ranks, found); });
    }

    Survey result{{}, catalog.damage()};
    for (auto& [key, snapshot] : found) {
        const std::vector<int>& present = finished[key];
        for (int rank = 0; rank < snapshot.ranks; ++rank) {
            if (!std::ranges::binary_search(present, rank)) snapshot.missing_ranks.push_back(rank);
        }
        result.snapshots.push_back(std::move(snapshot));
    }
    return result;
}
} // namespace detail

/// Reads the manifests, and no participant's record. Damage is noted in the result, not returned as an error.
inline Result<Survey> survey_snapshots(RecordBackend& backend) {
    return guarded([&] {
        detail::Catalog catalog(backend, detail::Catalog::OnDamage::note);
        return detail::survey(catalog);
    });
}

/// Tells which snapshots have lost records, for a caller that walks the whole store anyway.
class RecordTally {
public:
    void add(const RecordView& record) {
        if (!manifest::is_bookkeeping(record.id)) ++counts_[{snapshot_key_of(record), record.simulation_timestamp}];
    }

    /// How many fewer records were added than the snapshot's manifests promise.
    std::uint64_t lost_from(const Snapshot& snapshot) const {
        const auto found = counts_.find({snapshot, snapshot.time});
        return snapshot.records - std::min(snapshot.records, found == counts_.end() ? 0 : found->second);
    }

private:
    std::map<std::pair<SnapshotKey, std::int64_t>, std::uint64_t> counts_;
};

} // namespace cairn
