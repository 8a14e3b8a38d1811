// What a snapshot is, and how its records are looked up.
#pragma once

#include <cairn/record_backend.hpp>
#include <cairn/snapshot/manifest.hpp>
#include <cairn/unfinished_write.hpp>

#include <compare>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

namespace cairn {

/// Names a snapshot. The greater is the later: a rerun outranks all of the run before it, whatever the steps.
struct SnapshotKey {
    std::int64_t epoch = 0;
    std::int64_t step = 0;

    auto operator<=>(const SnapshotKey&) const = default;

    Filter filter(std::optional<std::string_view> id = std::nullopt) const { return {id, step, step, epoch}; }
};

inline SnapshotKey snapshot_key_of(const RecordView& record) {
    return {record.checkpoint_epoch, record.time_step};
}

/// What the ranks of one run saved at one step.
struct Snapshot : SnapshotKey {
    std::int64_t time = 0;
    int ranks = 0;
    std::vector<int> missing_ranks = {}; ///< Those with no manifest.
    std::uint64_t records = 0;           ///< By the manifests that are there, as are the bytes.
    std::uint64_t bytes = 0;
    bool confirmed = false; ///< Its run saw every rank finish. What is missing now was lost or pruned since.

    bool complete() const { return ranks > 0 && missing_ranks.empty(); }
    bool lost_ranks() const { return confirmed && !complete(); }
    std::string name() const {
        return "the snapshot of step " + std::to_string(step) + " (" + format_timestamp(time) + ")";
    }
};

namespace detail {
/// The ids that the ranks of one snapshot set out to write.
struct Roster {
    std::deque<std::vector<char>> payloads;
    std::unordered_set<std::string_view> ids; ///< These point into `payloads`.
    std::optional<std::string> repeated;      ///< An id that two ranks share.
    std::optional<int> absent_rank;
};

/// Reads a store through `list` alone, and raises what goes wrong.
class Catalog {
public:
    enum class OnDamage {
        raise, ///< Unless it is only an unfinished last write, which any kill can leave.
        note,
    };

    explicit Catalog(RecordBackend& backend, OnDamage on_damage = OnDamage::raise)
        : backend_(backend), on_damage_(on_damage) {}

    RecordBackend& backend() const { return backend_; }
    const std::string& location() const { return backend_.traits().location; }
    /// The first damage that was looked past; an unfinished write only if there was nothing worse.
    const std::optional<BackendError>& damage() const { return damage_; }

    void refresh() const {
        if (backend_.supports(Extension::refresh)) backend_.refresh().value();
    }

    void each_while(const Filter& filter, Payloads payloads, const RecordVisitor& visit) {
        check(backend_.list(filter, payloads, visit));
    }

    template <class Visit> void each(const Filter& filter, Payloads payloads, Visit visit) {
        each_while(filter, payloads, [&visit](const StoredRecord& record) {
            visit(record);
            return true;
        });
    }

    /// Calls `visit(record, manifest)` for each version of the filter's id.
    template <class Visit> void each_manifest(const Filter& filter, Visit visit) {
        each(filter, Payloads::read, [&](const StoredRecord& record) {
            if (const auto read = manifest::decode(record.payload)) visit(record, *read);
            else check(unreadable(record, read.error()));
        });
    }

    /// Adds the snapshots that one reserved id speaks of.
    void discover(const Filter& filter, std::map<SnapshotKey, Snapshot>& found) {
        each_manifest(filter, [&](const StoredRecord& record, const manifest::Manifest& read) {
            entry_for(record, read.ranks, found).confirmed |= record.id == manifest::completion_id;
        });
    }

    static Snapshot& entry_for(const RecordView& record, int ranks, std::map<SnapshotKey, Snapshot>& found) {
        const SnapshotKey key = snapshot_key_of(record);
        return found.try_emplace(key, Snapshot{key, record.simulation_timestamp, ranks}).first->second;
    }

    /// Whether this is the manifest that `rank` owes to `snapshot`.
    static bool belongs(const Snapshot& snapshot, int rank, const RecordView& record, const manifest::Manifest& read) {
        return read.rank == rank && read.ranks == snapshot.ranks && record.simulation_timestamp == snapshot.time;
    }

    Roster roster_of(const Snapshot& snapshot) {
        Roster roster;
        for (int rank = 0; rank < snapshot.ranks; ++rank) {
            const std::size_t before = roster.payloads.size();
            each(snapshot.filter(manifest::roster_id_of(rank)), Payloads::read, [&](const StoredRecord& record) {
                const auto ids =
                    manifest::decode_roster(roster.payloads.emplace_back(record.payload.begin(), record.payload.end()));
                if (!ids) return check(unreadable(record, ids.error()));
                for (const std::string_view id : *ids) {
                    if (!roster.ids.insert(id).second) roster.repeated = id;
                }
            });
            if (roster.payloads.size() == before) roster.absent_rank = rank;
        }
        return roster;
    }

    /// Raises an error unless every rank's ids are here, and no two are the same: one would overwrite the other.
    void require_distinct_ids(const Snapshot& snapshot) {
        const Roster roster = roster_of(snapshot);
        if (roster.repeated) {
            fail(io_error(snapshot.name() + " in " + location() + " cannot be restored: several ranks saved the id " +
                          quote(*roster.repeated) + "; give each participant an id of its own"));
        }
        if (roster.absent_rank) {
            fail(io_error("what rank " + std::to_string(*roster.absent_rank) + " saved for " + snapshot.name() +
                          " is not in " + location() + "; all ranks must share one store"));
        }
    }

    /// Raises Corrupted if the store has fewer of the snapshot's records than its ranks wrote.
    void require_all_records(const Snapshot& snapshot, Payloads payloads) {
        Roster roster = roster_of(snapshot);
        each(snapshot.filter(), payloads, [&](const StoredRecord& record) {
            if (record.simulation_timestamp == snapshot.time) roster.ids.erase(record.id);
        });
        if (roster.ids.empty()) return;
        fail(corrupted(snapshot.name() + " in " + location() + " has lost " + std::to_string(roster.ids.size()) +
                       " of its records, among them " + quote(*roster.ids.begin())));
    }

private:
    Failure unreadable(const RecordView& record, const BackendError& why) const {
        return Failure({why.kind, "read " + quote(record.id) + " at step " + std::to_string(record.time_step) + " in " +
                                      location() + ": " + why.message});
    }

    void check(const Result<void>& result) {
        if (result) return;
        const BackendError& error = result.error();
        const bool unfinished = is_unfinished_write(error);
        if (error.kind != BackendError::Kind::Corrupted || (on_damage_ == OnDamage::raise && !unfinished))
            result.value();
        if (!damage_ || (!unfinished && is_unfinished_write(*damage_))) damage_ = error;
    }

    RecordBackend& backend_;
    OnDamage on_damage_;
    std::optional<BackendError> damage_;
};
} // namespace detail

} // namespace cairn
