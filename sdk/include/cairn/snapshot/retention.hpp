// Removing old snapshots.
#pragma once

#include <cairn/snapshot/options.hpp>
#include <cairn/snapshot/survey.hpp>

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace cairn {

struct PruneOptions {
    bool dry_run = false;
    Writers writers = Writers::may_be_running;
    /// Reads the latest snapshot through before others go. Only a caller that has just saved it should skip that.
    bool read_latest = true;
};

struct PruneReport {
    /// Both run from the latest back. In a store without manifests they are whole steps, with `ranks` at 0.
    std::vector<Snapshot> kept;
    std::vector<Snapshot> removed;
    MaintenanceReport freed;
};

namespace detail {
/// Whether each snapshot stays, given their simulation times from the latest snapshot back.
inline std::vector<bool> choose_kept(const RetentionPolicy& policy, const std::vector<std::int64_t>& times) {
    std::vector<bool> stays(times.size());
    std::fill_n(stays.begin(), std::min<std::uint64_t>(policy.last, times.size()), true);
    for (const auto& [calendar, wanted] :
         {std::pair{Calendar::hourly(), policy.hourly}, std::pair{Calendar::daily(), policy.daily},
          std::pair{Calendar::monthly(), policy.monthly}}) {
        std::set<std::int64_t> periods;
        for (std::size_t at = 0; at < times.size() && periods.size() < wanted; ++at) {
            if (periods.insert(calendar.period_of(times[at])).second) stays[at] = true;
        }
    }
    return stays;
}

/// Decides what goes, and then erases it in one call.
class Pruner {
public:
    Pruner(RecordBackend& backend, const RetentionPolicy& policy, const PruneOptions& options)
        : catalog_(backend), policy_(policy), options_(options) {}

    PruneReport run() {
        if (policy_.empty())
            fail(io_error("prune " + catalog_.location() + ": the policy is empty, and keeps nothing"));
        catalog_.refresh();
        const Survey found = survey(catalog_);
        if (found.snapshots.empty()) plan_steps();
        else plan_snapshots(found);
        // With writers stopped there may be leftovers to clear, even if no version goes.
        if (!options_.dry_run && (!filters_.empty() || options_.writers == Writers::stopped)) {
            report_.freed = catalog_.backend().erase(filters_, options_.writers).value();
        }
        return std::move(report_);
    }

private:
    void plan_snapshots(const Survey& found) {
        const std::vector<Snapshot> latest_first(found.snapshots.rbegin(), found.snapshots.rend());
        std::vector<std::int64_t> times;
        for (const Snapshot& snapshot : latest_first) {
            if (snapshot.complete()) times.push_back(snapshot.time);
        }
        const std::vector<bool> stays = choose_kept(policy_, times);
        // Later ones may be complete only in a cache, and a power cut would then leave nothing.
        const auto durable = std::ranges::find_if(
            latest_first, [](const Snapshot& snapshot) { return snapshot.confirmed && snapshot.complete(); });
        std::size_t complete = 0;
        for (const Snapshot& snapshot : latest_first) {
            // A restart stops here, and the operator may need any of the older ones.
            if (complete == 0 && snapshot.lost_ranks()) {
                fail(corrupted("prune " + catalog_.location() + ": " + snapshot.name() + " is damaged: what rank " +
                               std::to_string(snapshot.missing_ranks.front()) + " saved is gone; nothing was removed"));
            }
            const bool wanted = snapshot.complete() ? stays[complete++] : complete == 0;
            const bool keep = wanted || (durable != latest_first.end() && *durable == snapshot);
            (keep ? report_.kept : report_.removed).push_back(snapshot);
        }
        if (report_.removed.empty()) return;
        if (const Snapshot& latest = *found.latest(); options_.read_latest) {
            if (!latest.confirmed) catalog_.require_distinct_ids(latest);
            catalog_.require_all_records(latest, Payloads::read);
        }
        for (const Snapshot& snapshot : report_.removed) select(snapshot);
    }

    /// One filter takes a whole snapshot, unless someone else wrote at the same step within the same second.
    void select(const Snapshot& snapshot) {
        std::uint64_t records = 0;
        catalog_.each(snapshot.filter(), Payloads::skip,
                      [&](const StoredRecord& record) { records += manifest::is_bookkeeping(record.id) ? 0 : 1; });
        if (records == snapshot.records) return filters_.push_back(snapshot.filter());

        const Roster roster = catalog_.roster_of(snapshot);
        std::set<std::string> ours;
        std::set<std::string> others;
        catalog_.each(snapshot.filter(), Payloads::skip, [&](const StoredRecord& record) {
            const bool listed = roster.ids.contains(record.id) && record.simulation_timestamp == snapshot.time;
            (listed || manifest::is_bookkeeping(record.id) ? ours : others).emplace(record.id);
        });
        if (others.empty()) return filters_.push_back(snapshot.filter());
        for (const std::string& id : ours) {
            if (!others.contains(id)) filters_.push_back(snapshot.filter(ids_.emplace_back(id)));
        }
    }

    struct Step {
        Snapshot summary;
        std::vector<std::size_t> ids;
        bool has_every_id = false;
    };

    std::vector<Step> steps_latest_first() {
        std::unordered_map<std::string, std::size_t> numbers;
        std::map<std::int64_t, Step, std::greater<>> by_step;
        catalog_.each({}, Payloads::skip, [&](const StoredRecord& record) {
            Step& step = by_step[record.time_step];
            if (step.ids.empty() || record.checkpoint_epoch > step.summary.epoch) {
                static_cast<SnapshotKey&>(step.summary) = snapshot_key_of(record);
                step.summary.time = record.simulation_timestamp;
            }
            step.ids.push_back(numbers.try_emplace(std::string(record.id), numbers.size()).first->second);
            ++step.summary.records;
            step.summary.bytes += record.payload_size;
        });
        std::vector<Step> steps;
        for (auto& [number, step] : by_step) {
            std::ranges::sort(step.ids);
            step.ids.erase(std::unique(step.ids.begin(), step.ids.end()), step.ids.end());
            step.has_every_id = step.ids.size() == numbers.size();
            steps.push_back(std::move(step));
        }
        return steps;
    }

    /// With no manifests to go by, a step counts if it holds every id in the store.
    void plan_steps() {
        const std::vector<Step> steps = steps_latest_first();
        std::vector<std::int64_t> times;
        for (const Step& step : steps) {
            if (step.has_every_id) times.push_back(step.summary.time);
        }
        const std::vector<bool> stays = choose_kept(policy_, times);
        const std::uint64_t recent = std::min<std::uint64_t>(std::max<std::uint64_t>(policy_.last, 1), times.size());
        // Where some ids have more versions than others, a rerun was cut short, and lookups give a mix of two runs.
        const auto unmixed = std::ranges::find_if(
            steps, [](const Step& step) { return step.has_every_id && step.summary.records % step.ids.size() == 0; });
        std::size_t full = 0;
        std::int64_t newest_epoch = std::numeric_limits<std::int64_t>::min();
        for (const Step& step : steps) {
            const bool is_recent = times.empty() || full < recent;
            if (is_recent) newest_epoch = std::max(newest_epoch, step.summary.epoch);
            const bool chosen = step.has_every_id && stays[full++];
            // A rerun that counts from 0 again is newer, though its steps are lower.
            const bool is_newer = step.summary.epoch > newest_epoch;
            const bool keep = is_recent || chosen || is_newer || &step == std::to_address(unmixed);
            (keep ? report_.kept : report_.removed).push_back(step.summary);
            if (!keep) filters_.push_back({std::nullopt, step.summary.step, step.summary.step});
        }
        if (filters_.empty() || !options_.read_latest) return;
        const std::int64_t latest = std::ranges::find_if(steps, &Step::has_every_id)->summary.step;
        catalog_.each({std::nullopt, latest, latest}, Payloads::read, [](const StoredRecord& /*record*/) {});
    }

    Catalog catalog_;
    RetentionPolicy policy_;
    PruneOptions options_;
    PruneReport report_;
    std::deque<std::string> ids_; // Filters point into these.
    std::vector<Filter> filters_;
};
} // namespace detail

/// Removes the complete snapshots that `policy` does not keep, and incomplete ones from before the latest complete.
/// The latest that is known to be durable stays. So do records that no coordinator wrote, unless the store has no
/// manifests at all. Damage stops it before it removes anything, and a kill leaves every kept snapshot whole.
inline Result<PruneReport> prune(RecordBackend& backend, const RetentionPolicy& policy,
                                 const PruneOptions& options = {}) {
    return guarded([&] { return detail::Pruner(backend, policy, options).run(); });
}

} // namespace cairn
