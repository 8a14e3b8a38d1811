#include "../snapshot_report.hpp"
#include "../store.hpp"

#include <algorithm>
#include <limits>

namespace cairn::cli {
namespace {

struct StepSummary {
    std::int64_t first_time = std::numeric_limits<std::int64_t>::max();
    std::int64_t last_time = std::numeric_limits<std::int64_t>::min();
    std::uint64_t records = 0;
    std::uint64_t bytes = 0;
    std::vector<std::size_t> id_hashes; // One for each id, once the timeline is read.
};

struct Timeline {
    std::map<std::int64_t, StepSummary> steps;
    std::uint64_t records = 0;
    std::uint64_t bytes = 0;
    RecordTally tally;
    Survey survey;

    void add(const StoredRecord& record) {
        tally.add(record);
        StepSummary& step = steps[record.time_step];
        step.first_time = std::min(step.first_time, record.simulation_timestamp);
        step.last_time = std::max(step.last_time, record.simulation_timestamp);
        step.id_hashes.push_back(std::hash<std::string_view>{}(record.id));
        ++step.records;
        ++records;
        step.bytes += record.payload_size;
        bytes += record.payload_size;
    }

    void count_ids_once() {
        for (auto& entry : steps) {
            std::vector<std::size_t>& hashes = entry.second.id_hashes;
            std::sort(hashes.begin(), hashes.end());
            hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
        }
    }
};

void print_timeline_json(const std::string& location, const Timeline& timeline) {
    print(R"({"location":)" + json_string(location) + json_field("records", timeline.records) +
          json_field("bytes", timeline.bytes) + R"(,"steps":[)");
    const char* separator = "";
    for (const auto& [number, step] : timeline.steps) {
        print(separator + (R"({"step":)" + std::to_string(number)) + json_field("time", step.first_time) +
              json_field("last_time", step.last_time) + json_field("ids", step.id_hashes.size()) +
              json_field("records", step.records) + json_field("bytes", step.bytes) + "}");
        separator = ",";
    }
    print_line(R"(],"snapshots":)" + snapshots_as_json(timeline.survey, timeline.tally) + "}");
}

void print_timeline(const std::string& location, const Timeline& timeline) {
    print_line(printable(location) + ": " + count_of(timeline.steps.size(), "step") + ", " +
               count_of(timeline.records, "record") + ", " + format_size(timeline.bytes));
    if (!timeline.steps.empty()) print_line("    STEP        IDS    RECORDS        SIZE  TIME");
    for (const auto& [number, step] : timeline.steps) {
        print_line(pad_left(std::to_string(number), 8) + pad_left(std::to_string(step.id_hashes.size()), 11) +
                   pad_left(std::to_string(step.records), 11) + pad_left(format_size(step.bytes), 12) + "  " +
                   format_timestamp(step.first_time) +
                   (step.last_time == step.first_time ? "" : " to " + format_timestamp(step.last_time)));
    }
    print_snapshots(timeline.survey, timeline.tally);
}

Exit run_info(const Arguments& arguments) {
    const auto backend = open_store(arguments, Access::read_only);
    Timeline timeline;
    Progress progress("reading");
    const auto whole = walk(*backend, {}, Payloads::skip, progress, [&](const StoredRecord& record) {
        if (!record.id.starts_with(reserved_id_prefix)) timeline.add(record);
    });
    timeline.count_ids_once();
    timeline.survey = survey_snapshots(*backend).value();
    (arguments.has("--json") ? print_timeline_json : print_timeline)(backend->traits().location, timeline);
    whole.value();
    if (timeline.survey.damage) fail(Failure(*timeline.survey.damage));
    check_latest_snapshots(backend->traits().location, timeline.survey, timeline.tally).value();
    return Exit::fine;
}

} // namespace

Command info_command() {
    return {"info",
            "Show a store's timeline",
            R"(Prints each step's time, ids and size. A step has more records than ids where a rerun saved it again.
Then each snapshot: complete, incomplete (with the ranks that did not finish) or damaged.
On a damaged store, or if part of the latest snapshot is gone, it counts what is whole, then exits with 4.

Examples:
  cairn info file:checkpoints
  cairn info run.json --json | jq '.steps[-1]')",
            {store_parameter, {"--json", "Print one JSON object"}},
            run_info};
}

} // namespace cairn::cli
