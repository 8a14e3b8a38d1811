// The snapshots of a store that a command has walked through.
#pragma once

#include <cairn/snapshot/survey.hpp>

#include <set>
#include <string>

namespace cairn::cli {

/// Whether something that was saved for it is gone.
bool is_damaged(const Snapshot& snapshot, const RecordTally& tally);

/// "complete", "incomplete" where ranks did not finish, or "damaged" where something that was saved is gone.
std::string_view state_of(const Snapshot& snapshot, const RecordTally& tally);

/// "missing rank 3", "2 records lost", or nothing.
std::string shortfall_of(const Snapshot& snapshot, const RecordTally& tally);

/// Corrupted if a restart would stop at a damaged snapshot. An older one may only be what a killed prune left.
Result<void> check_latest_snapshots(const std::string& location, const Survey& survey, const RecordTally& tally);

void print_snapshots(const Survey& survey, const RecordTally& tally);
/// A JSON array.
std::string snapshots_as_json(const Survey& survey, const RecordTally& tally);

/// Moves records to ids that no restore reads. Returns the number of files that it had to leave.
std::uint64_t set_aside(RecordBackend& backend, const std::vector<Record>& records, Writers writers);

/// What a copy writes first, so that its target cannot pass for a few unfinished saves. As a rule it is the record that
/// says that the latest snapshot was complete: where that stands without the manifests, a restore fails. If no snapshot
/// can be vouched for, it is such a record set aside, which only rules out a fresh start.
std::optional<Record> evidence_of_snapshots(RecordBackend& source);

/// Holds back a copy's manifests until the records that they vouch for are durable in the target.
class ManifestGate {
public:
    /// True if `record` has to wait. Show it every record that is copied.
    bool holds(const RecordView& record);

    /// The manifests that tell the truth, in the order to write them. Warns of each snapshot that is left out.
    std::vector<Record> release(RecordBackend& source);
    /// After `release`: Corrupted if the copy would restore an older state than the source last saved.
    const Result<void>& verdict() const { return verdict_; }
    /// After `release`: whether the snapshot of `record` lost its manifests.
    bool left_out(const RecordView& record) const { return left_out_.contains(snapshot_key_of(record)); }

private:
    RecordTally tally_;
    std::vector<Record> held_;
    std::set<SnapshotKey> left_out_;
    Result<void> verdict_;
};

} // namespace cairn::cli
