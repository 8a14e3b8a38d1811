// Choosing the snapshot to restart from, and handing it to the participants.
#pragma once

#include <cairn/snapshot/options.hpp>
#include <cairn/snapshot/participant.hpp>
#include <cairn/snapshot/survey.hpp>

#include <algorithm>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace cairn {

/// Where a run goes on from: its next step is `step + 1`.
struct Resumed : Position {
    bool fresh = false;     ///< Nothing was restored, and the position is the one that the engine gave.
    std::int64_t epoch = 0; ///< Of the run that saved it, as are the ranks. Both are 0 without a manifest.
    int ranks = 0;
};

namespace detail {
struct Member {
    std::string id;
    Participant participant;
};

/// Adds whose state it was to the error in flight.
[[noreturn]] inline void blame(const char* operation, std::string_view id) {
    BackendError error = current_error();
    error.message = operation + (" " + quote(id)) + ": " + error.message;
    fail(Failure(std::move(error)));
}

/// One restore, on every rank at once. Rank 0 proposes snapshots from the latest back; all share in checking each.
class Restorer {
public:
    /// `own` is the store that the run saves to.
    Restorer(RecordBackend& own, const RestoreOptions& options, const Collective& group,
             const std::deque<Member>& members, const std::function<void(std::string_view)>& log)
        : own_(own), catalog_(options.backend ? *options.backend : own), options_(options), group_(group),
          members_(members), log_(log) {}

    Resumed run(Position start) {
        bool exists = false;
        group_.together([&] {
            exists = catalog_.backend().exists().value();
            if (exists) catalog_.refresh();
            if (exists && group_.leads()) discover();
        });
        while (const std::optional<Snapshot> snapshot = next_candidate()) {
            if (!is_complete(*snapshot)) continue;
            load(*snapshot);
            tell_of_rewind(*snapshot);
            return {{snapshot->step, snapshot->time}, false, snapshot->epoch, snapshot->ranks};
        }
        const std::int64_t witness = group_.maximum(exists ? group_.rank() : -1);
        bool plain = false;
        group_.on_leader([&] {
            if (!exists && witness >= 0) {
                fail(io_error("restore from " + catalog_.location() + ": rank " + std::to_string(witness) +
                              " finds a store there, and rank 0 does not; all ranks must share one store"));
            }
            plain = judge_absence(exists);
        });
        if (!group_.any(plain)) return {start, true};
        const Position loaded = load_plain_records();
        tell_of_rewind({{0, loaded.step}, loaded.time});
        return {loaded};
    }

private:
    void discover() {
        const std::string first = manifest::id_of(0);
        for (const std::string_view id : {std::string_view(first), manifest::completion_id}) {
            const bool by_step = options_.at == RestoreOptions::At::step;
            catalog_.discover(by_step ? Filter{id, options_.value, options_.value} : Filter{id}, candidates_);
        }
        if (options_.at != RestoreOptions::At::time) return;
        std::erase_if(candidates_, [&](const auto& entry) { return !is_wanted(entry.second); });
    }

    std::optional<Snapshot> next_candidate() {
        if (!group_.any(!candidates_.empty())) return std::nullopt;
        Snapshot next =
            group_.leads() ? std::move(candidates_.extract(std::prev(candidates_.end())).mapped()) : Snapshot{};
        for (std::int64_t* field : {&next.epoch, &next.step, &next.time}) *field = group_.from(0, *field);
        next.ranks = static_cast<int>(group_.from(0, next.ranks));
        next.confirmed = group_.any(next.confirmed);
        return next;
    }

    bool is_complete(const Snapshot& snapshot) {
        int missing = -1;
        promised_ = 0;
        group_.together([&] {
            for (int rank = group_.rank(); rank < snapshot.ranks && missing < 0; rank += group_.size()) {
                if (!has_manifest(snapshot, rank)) missing = rank;
            }
        });
        missing = static_cast<int>(group_.maximum(missing));
        if (missing < 0) return true;
        group_.on_leader([&] {
            const std::string place = snapshot.name() + " in " + catalog_.location();
            if (snapshot.confirmed) {
                fail(corrupted("restore " + place + ": it was complete, but what rank " + std::to_string(missing) +
                               " saved is gone (deleted, pruned, or left behind by an interrupted copy); bring that "
                               "back, or name another step in restore.at"));
            }
            log_("passing over " + place + ": rank " + std::to_string(missing) + " did not finish it");
        });
        return false;
    }

    bool has_manifest(const Snapshot& snapshot, int rank) {
        bool found = false;
        catalog_.each_manifest(snapshot.filter(manifest::id_of(rank)), [&](const auto& record, const auto& read) {
            if (!Catalog::belongs(snapshot, rank, record, read)) return;
            found = true;
            promised_ += read.records;
        });
        return found;
    }

    void load(const Snapshot& snapshot) {
        const Member* absent = nullptr;
        group_.together([&] {
            if (group_.leads() && !snapshot.confirmed && snapshot.ranks > 1) catalog_.require_distinct_ids(snapshot);
            if (group_.leads() && catalog_.damage()) log_("looking past damage: " + catalog_.damage()->message);
            for (auto member = members_.begin(); member != members_.end() && absent == nullptr; ++member) {
                if (!load_member(snapshot, *member)) absent = &*member;
            }
        });
        // Only where records are missing or left over is it worth listing them all.
        const bool left_over = !group_.any(members_.size() >= promised_);
        if (group_.any(absent != nullptr) || left_over) {
            group_.on_leader([&] { catalog_.require_all_records(snapshot, Payloads::skip); });
        }
        group_.together([&] {
            if (absent == nullptr) return;
            fail(not_found("restore " + quote(absent->id) + ": " + snapshot.name() + " in " + catalog_.location() +
                           " has no record of it"));
        });
    }

    bool load_member(const Snapshot& snapshot, const Member& member) {
        bool found = false;
        catalog_.each(snapshot.filter(member.id), Payloads::read, [&](const StoredRecord& record) {
            if (record.simulation_timestamp != snapshot.time) return;
            found = true;
            hand_over(member, record);
        });
        return found;
    }

    static void hand_over(const Member& member, const RecordView& record) {
        try {
            member.participant.restore(record.payload);
        } catch (...) {
            blame("restore", member.id);
        }
    }

    /// A setting that was meant for one start rewinds a requeued job at every start.
    void tell_of_rewind(const Snapshot& restored) {
        const bool named = options_.at != RestoreOptions::At::latest;
        if (!named && !options_.backend) return;
        group_.on_leader([&] {
            if (!own_.exists().value()) return;
            Catalog own(own_, Catalog::OnDamage::note);
            own.refresh();
            const Survey found = survey(own);
            const Snapshot* latest = found.latest();
            if (latest == nullptr || (*latest <= restored && latest->time <= restored.time)) return;
            const std::string settings = std::string(named ? "restore.at" : "") +
                                         (named && options_.backend ? " and " : "") +
                                         (options_.backend ? "restore.backend" : "");
            log_("rewinding to step " + std::to_string(restored.step) + ", past " + latest->name() +
                 ", the latest in " + own.location() + "; every start will do so until you remove " + settings +
                 " from the config");
        });
    }

    /// No snapshot fits. True to restore records that have no manifests, false to start afresh; else it raises.
    bool judge_absence(bool exists) {
        const std::string place = "restore from " + catalog_.location() + ": ";
        const std::string advice = R"(; if this is a first run, set restore.if_missing to "start_fresh")";
        if (!exists) {
            if (!options_.start_fresh) fail(io_error(place + "there is no store" + advice));
            start_afresh("there is no store at " + catalog_.location());
            return false;
        }
        const Survey found = survey(catalog_);
        const bool named = options_.at != RestoreOptions::At::latest;
        if (const Snapshot* latest = found.latest()) {
            fail(not_found(place + "no complete snapshot is at " + wanted() + "; the latest is " + latest->name()));
        }
        const std::optional<std::string> outsider = find_outsider(found);
        // A killed first save elsewhere takes nothing from the records that its run began with.
        const auto in_the_way = [&](const Snapshot& snapshot) { return snapshot.confirmed || is_wanted(snapshot); };
        if (outsider && named && std::ranges::none_of(found.snapshots, in_the_way)) return true;
        if (catalog_.damage()) fail(Failure(*catalog_.damage()));
        if (outsider) {
            fail(not_found(
                place + "it has no complete snapshot, but other records, such as " + quote(*outsider) +
                (named || outsider->starts_with(reserved_id_prefix) ? "" : "; name their step or time in restore.at")));
        }
        for (const Snapshot& snapshot : found.snapshots) {
            if (snapshot.confirmed)
                fail(corrupted(place + snapshot.name() + " was complete, but parts of it are gone"));
        }
        if (!options_.start_fresh) fail(not_found(place + "it has no complete snapshot" + advice));
        start_afresh(catalog_.location() + " has no complete snapshot");
        return false;
    }

    /// With another store to restore from, the run's own may hold progress that a fresh run would outrank and prune.
    void start_afresh(const std::string& why) {
        if (options_.backend && own_.exists().value()) {
            Catalog own(own_);
            own.refresh();
            for (const Snapshot& snapshot : survey(own).snapshots) {
                if (!snapshot.complete() && !snapshot.confirmed) continue;
                fail(io_error("restore: " + why + ", and a fresh start would pass over " + snapshot.name() + " in " +
                              own.location() + "; remove restore.backend to go on from that store"));
            }
        }
        log_("starting afresh: " + why);
    }

    /// REQUIRES: a step or a time is named.
    bool is_wanted(const Snapshot& snapshot) const {
        return (options_.at == RestoreOptions::At::time ? snapshot.time : snapshot.step) == options_.value;
    }

    std::string wanted() const {
        return options_.at == RestoreOptions::At::time ? format_timestamp(options_.value)
                                                       : "step " + std::to_string(options_.value);
    }

    /// The id of a record that no coordinator wrote.
    std::optional<std::string> find_outsider(const Survey& found) {
        std::map<SnapshotKey, Roster> rosters;
        for (const Snapshot& snapshot : found.snapshots) rosters.emplace(snapshot, catalog_.roster_of(snapshot));
        std::optional<std::string> outsider;
        catalog_.each_while({}, Payloads::skip, [&](const StoredRecord& record) {
            const auto roster = rosters.find(snapshot_key_of(record));
            const bool listed = roster != rosters.end() && roster->second.ids.contains(record.id);
            if (!listed && !manifest::is_bookkeeping(record.id)) outsider = record.id;
            return !outsider;
        });
        return outsider;
    }

    /// Nothing says which records belong together, so all must at least agree on the step and the time.
    Position load_plain_records() {
        const auto kind = options_.at == RestoreOptions::At::step ? Query::Kind::at_step : Query::Kind::at_time;
        std::optional<Position> mine;
        const auto require_same = [&](const Position& other) {
            if (!mine || *mine == other) return;
            fail(io_error("restore from " + catalog_.location() + ": the records at " + wanted() +
                          " differ in step or time, so they come from different runs"));
        };
        group_.together([&] {
            const std::unique_ptr<Reader> reader = catalog_.backend().reader().value();
            Record record;
            RecordFiller filler(record);
            for (const Member& member : members_) {
                reader->find({member.id, kind, options_.value}, filler).value();
                require_same({record.time_step, record.simulation_timestamp});
                mine = {record.time_step, record.simulation_timestamp};
                hand_over(member, record);
            }
        });
        if (!group_.any(mine.has_value())) fail(io_error("restore from " + catalog_.location() + ": no participants"));
        constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
        const Position own = mine.value_or(Position{lowest, lowest});
        const Position agreed{group_.maximum(own.step), group_.maximum(own.time)};
        group_.together([&] { require_same(agreed); });
        return agreed;
    }

    RecordBackend& own_;
    Catalog catalog_;
    const RestoreOptions& options_;
    const Collective& group_;
    const std::deque<Member>& members_;
    const std::function<void(std::string_view)>& log_;
    std::map<SnapshotKey, Snapshot> candidates_; // Only rank 0 has any.
    std::uint64_t promised_ = 0;                 // Records, by the manifests that this rank checked.
};
} // namespace detail

} // namespace cairn
