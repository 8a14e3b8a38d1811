#include "../payload_files.hpp"
#include "../store.hpp"

#include <set>

namespace cairn::cli {
namespace {

/// What the store does have of `id`, to follow a NotFound message. Long histories show only their ends.
std::string what_there_is(RecordBackend& backend, std::string_view id) {
    std::set<std::pair<std::int64_t, std::int64_t>> moments;
    const auto listed = backend.list({.id = id}, Payloads::skip, [&](const StoredRecord& record) {
        moments.emplace(record.time_step, record.simulation_timestamp);
        return true;
    });
    if (!listed) return {};
    if (moments.empty()) return "; no record has that id";

    constexpr std::size_t shown_at_each_end = 5;
    std::string text = "; that id has";
    std::size_t at = 0;
    for (const auto& [step, time] : moments) {
        if (at < shown_at_each_end || at + shown_at_each_end >= moments.size()) {
            text += (at == 0 ? " step " : ", step ") + std::to_string(step) + " (" + format_timestamp(time) + ")";
        } else if (at == shown_at_each_end) {
            text += ", " + std::to_string(moments.size() - 2 * shown_at_each_end) + " more that `cairn ls --id` shows";
        }
        ++at;
    }
    return text;
}

Exit run_get(const Arguments& arguments) {
    arguments.exclude("--step", "--time");
    Query query{arguments.text("ID")};
    if (const auto step = arguments.integer("--step")) query = {query.id, Query::Kind::at_step, *step};
    if (const auto time = arguments.time("--time")) query = {query.id, Query::Kind::at_time, *time};

    const auto backend = open_store(arguments, Access::read_only);
    // Nothing is written until the lookup has succeeded, since a checksum may fail at the last byte.
    Record record;
    RecordFiller filler(record);
    auto found = backend->with_reader({}, [&](Reader& reader) { return reader.find(query, filler); });
    if (!found && found.error().kind == BackendError::Kind::NotFound) {
        found.error().message += what_there_is(*backend, query.id);
    }
    found.value();
    write_payload(arguments.has("--output") ? arguments.text("--output") : "-", record.payload);
    return Exit::fine;
}

} // namespace

Command get_command() {
    return {"get",
            "Write out one record's payload",
            R"(Takes the record with the highest step, unless a step or a time is given; those must match exactly.
If there is none, it exits with 3 and says which steps and times the id has.

Examples:
  cairn get file:checkpoints cat-7:cfe -o state.bin
  cairn get run.json cat-7:cfe --time 2015-12-02T06:00 | sha256sum)",
            {store_parameter,
             required("ID", "Whose state to get"),
             {"--step", "The record at this step", "N"},
             {"--time", "The record at this simulation time", "T"},
             {"-o,--output", "Write here, instead of standard output", "FILE"}},
            run_get};
}

} // namespace cairn::cli
