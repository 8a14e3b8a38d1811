#include "snapshot_report.hpp"

#include "output.hpp"
#include "store.hpp"

namespace cairn::cli {
namespace {

constexpr std::string_view set_aside_prefix = "cairn::set-aside:";

/// "0, 3-7"
std::string as_ranges(const std::vector<int>& numbers) {
    std::string text;
    for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
        while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
        text += (first > 0 ? ", " : "") + std::to_string(numbers[first]);
        if (last > first) text += "-" + std::to_string(numbers[last]);
    }
    return text;
}

/// The snapshot that a restart would take, or null if it would fail.
const Snapshot* restart_point(const Survey& survey, const RecordTally& tally) {
    if (survey.damage && !is_unfinished_write(*survey.damage)) return nullptr;
    return check_latest_snapshots({}, survey, tally) ? survey.latest() : nullptr;
}

} // namespace

bool is_damaged(const Snapshot& snapshot, const RecordTally& tally) {
    return tally.lost_from(snapshot) > 0 || snapshot.lost_ranks();
}

std::string_view state_of(const Snapshot& snapshot, const RecordTally& tally) {
    if (is_damaged(snapshot, tally)) return "damaged";
    return snapshot.complete() ? "complete" : "incomplete";
}

std::string shortfall_of(const Snapshot& snapshot, const RecordTally& tally) {
    const std::vector<int>& missing = snapshot.missing_ranks;
    std::string text;
    if (!missing.empty()) text = (missing.size() == 1 ? "missing rank " : "missing ranks ") + as_ranges(missing);
    if (const std::uint64_t lost = tally.lost_from(snapshot); lost > 0) {
        text += (text.empty() ? "" : "; ") + count_of(lost, "record") + " lost";
    }
    return text;
}

Result<void> check_latest_snapshots(const std::string& location, const Survey& survey, const RecordTally& tally) {
    for (auto snapshot = survey.snapshots.rbegin(); snapshot != survey.snapshots.rend(); ++snapshot) {
        if (is_damaged(*snapshot, tally)) {
            return corrupted(snapshot->name() + " in " + location + " is damaged: " + shortfall_of(*snapshot, tally));
        }
        if (snapshot->complete()) break;
    }
    return {};
}

void print_snapshots(const Survey& survey, const RecordTally& tally) {
    if (survey.snapshots.empty()) return;
    print_line("\n" + count_of(survey.snapshots.size(), "snapshot"));
    print_line("    STEP       EPOCH   RANKS  TIME                  STATE");
    const Snapshot* latest = restart_point(survey, tally);
    for (const Snapshot& snapshot : survey.snapshots) {
        const std::string shortfall = shortfall_of(snapshot, tally);
        print_line(pad_left(std::to_string(snapshot.step), 8) + pad_left(std::to_string(snapshot.epoch), 12) +
                   pad_left(std::to_string(snapshot.ranks), 8) + "  " + pad_right(format_timestamp(snapshot.time), 22) +
                   std::string(state_of(snapshot, tally)) + (shortfall.empty() ? "" : ": " + shortfall) +
                   (&snapshot == latest ? " (latest)" : ""));
    }
}

std::string snapshots_as_json(const Survey& survey, const RecordTally& tally) {
    std::string json;
    const Snapshot* latest = restart_point(survey, tally);
    for (const Snapshot& snapshot : survey.snapshots) {
        std::string missing;
        for (const int rank : snapshot.missing_ranks) missing += (missing.empty() ? "" : ",") + std::to_string(rank);
        json += (json.empty() ? "" : ",") + (R"({"step":)" + std::to_string(snapshot.step)) +
                json_field("time", snapshot.time) + json_field("epoch", snapshot.epoch) +
                json_field("ranks", snapshot.ranks) + json_field("records", snapshot.records) +
                json_field("bytes", snapshot.bytes) + json_field("lost_records", tally.lost_from(snapshot)) +
                R"(,"state":)" + json_string(state_of(snapshot, tally)) + R"(,"latest":)" +
                (&snapshot == latest ? "true" : "false") + R"(,"missing_ranks":[)" + missing + "]}";
    }
    return "[" + json + "]";
}

std::uint64_t set_aside(RecordBackend& backend, const std::vector<Record>& records, Writers writers) {
    const auto write_copies = [&](Writer& writer) {
        for (Record copy : records) {
            copy.id.insert(0, set_aside_prefix);
            writer.write(copy).value();
        }
    };
    backend.with_writer({}, Durability::relaxed, write_copies).value();
    finalize(backend);

    std::vector<Filter> originals;
    for (const Record& record : records) originals.push_back(snapshot_key_of(record).filter(record.id));
    return backend.erase(originals, writers).value().files_skipped;
}

std::optional<Record> evidence_of_snapshots(RecordBackend& source) {
    const Survey survey = survey_snapshots(source).value();
    const auto completion_of = [](const Snapshot& snapshot, std::string_view prefix) {
        const std::string id = std::string(prefix).append(manifest::completion_id);
        const std::string payload = manifest::encode({0, snapshot.ranks});
        return Record(RecordView{id, snapshot.step, snapshot.time, payload, snapshot.epoch});
    };
    if (const Snapshot* latest = survey.latest()) {
        // A restore trusts a confirmed snapshot to have passed this check.
        const auto check = [&] {
            detail::Catalog(source, detail::Catalog::OnDamage::note).require_distinct_ids(*latest);
        };
        return completion_of(*latest, latest->confirmed || guarded(check) ? "" : set_aside_prefix);
    }
    const bool may_hide_one = survey.damage && !is_unfinished_write(*survey.damage);
    for (auto snapshot = survey.snapshots.rbegin(); snapshot != survey.snapshots.rend(); ++snapshot) {
        if (snapshot->confirmed || may_hide_one) return completion_of(*snapshot, set_aside_prefix);
    }
    return std::nullopt;
}

bool ManifestGate::holds(const RecordView& record) {
    tally_.add(record);
    if (!manifest::vouches(record.id)) return false;
    held_.emplace_back(record);
    return true;
}

std::vector<Record> ManifestGate::release(RecordBackend& source) {
    if (held_.empty()) return {};
    const Survey survey = survey_snapshots(source).value();
    verdict_ = check_latest_snapshots(source.traits().location, survey, tally_);
    for (const Snapshot& snapshot : survey.snapshots) {
        if (!is_damaged(snapshot, tally_)) continue;
        left_out_.insert(snapshot);
        warn("left out the manifests of " + snapshot.name() + ", epoch " + std::to_string(snapshot.epoch) + ": " +
             shortfall_of(snapshot, tally_));
    }
    std::erase_if(held_, [&](const Record& record) { return left_out(record); });
    std::ranges::stable_partition(held_, [](const Record& record) { return record.id != manifest::completion_id; });
    return std::move(held_);
}

} // namespace cairn::cli
