// Twists that store, choose or list the wrong thing.
#include "twisting.hpp"

#include <algorithm>
#include <fstream>

namespace cairn::broken {
namespace {

void on_write(void (*change)(cairn_record&)) {
    edit<&Table::write>(change);
}

void on_query(void (*change)(cairn_query&)) {
    edit<&Table::find>(change);
}

void on_list(void (*change)(cairn_filter&)) {
    edit<&Table::list>(change);
}

/// Makes the key from the id, alike for writes and lookups.
void key_by(std::string (*make_key)(std::string)) {
    static const auto rewrite = [make_key](cairn_bytes& id) {
        static std::string key;
        key = make_key(std::string(abi::from_c(id)));
        id = abi::to_c(key);
    };
    on_write([](cairn_record& record) { rewrite(record.id); });
    on_query([](cairn_query& query) { rewrite(query.id); });
}

void on_visit(std::int32_t (*visit)(const cairn_visitor&, cairn_record)) {
    static const auto kept = visit;
    edit<&Table::list>(+[](cairn_visitor& visitor) {
        static cairn_visitor hosts;
        hosts = visitor;
        visitor.record = [](void*, const cairn_record* record) { return kept(hosts, *record); };
    });
}

void keep_callers_bytes() {
    static std::vector<cairn_record> lent;
    table.write = [](void*, const cairn_record* record, const cairn_errors*) -> cairn_status {
        lent.push_back(*record);
        return CAIRN_OK;
    };
    before<&Table::commit>([] {
        for (const cairn_record& record : std::exchange(lent, {})) good.write(seen.writer, &record, &unheard);
    });
}

void rank_by_step_always() {
    parts.rank = [](const Query&, const Record& record) { return Rank{record.time_step, record.checkpoint_epoch}; };
}

void keep_one_version_a_step() {
    parts.replaces = [](const Record& later, const Record& earlier) { return later.time_step == earlier.time_step; };
}

Twists field_twists() {
    return {
        {"fields.round-trip", [] { on_write([](cairn_record& record) { record.time -= record.time % 3600; }); }},
        {"fields.empty-payload",
         [] {
             on_write([](cairn_record& record) {
                 record.payload = record.payload.size > 0 ? record.payload : cairn_bytes{"", 1};
             });
         }},
        {"fields.awkward-payloads",
         [] {
             on_write(
                 [](cairn_record& record) { record.payload.size = strnlen(record.payload.data, record.payload.size); });
         }},
        {"fields.large-payload", [] { on_write([](cairn_record& record) { record.payload.size &= 0xffffffU; }); }},
        {"fields.payload-limit",
         [] { table.describe = [](void*, cairn_traits* traits) { traits->max_payload = 1000; }; }},
        {"fields.extreme-steps",
         [] { on_write([](cairn_record& record) { record.step = static_cast<std::int32_t>(record.step); }); }},
        {"fields.extreme-times",
         [] { on_write([](cairn_record& record) { record.time = std::max<std::int64_t>(record.time, 0); }); }},
        {"fields.own-epoch", [] { on_write([](cairn_record& record) { record.epoch = 0; }); }},
        {"fields.writer-epoch",
         [] {
             table.open_writer = [](void* backend, std::int64_t epoch, auto... rest) {
                 return good.open_writer(backend, static_cast<std::uint32_t>(epoch), rest...);
             };
         }},
        {"fields.bytes-are-copied", keep_callers_bytes},

        {"ids.awkward", [] { key_by([](std::string id) { return id.erase(strlen(id.c_str())); }); }},
        {"ids.similar", [] { key_by([](std::string id) { return id.erase(id.find_last_not_of(' ') + 1); }); }},
        {"ids.empty", [] { key_by([](std::string id) { return id.empty() ? std::string("_") : id; }); }},
        {"ids.longest", [] { key_by([](std::string id) { return id.substr(0, max_id_size - 1); }); }},
        {"ids.overlong", [] { key_by([](std::string id) { return id.substr(0, max_id_size); }); }},
        {"ids.unterminated", [] { on_write([](cairn_record& record) { record.id.size = strlen(record.id.data); }); }},
        {"ids.not-paths",
         [] {
             on_write([](cairn_record& record) { const std::ofstream file(seen.folder / abi::from_c(record.id)); });
         }},
        {"ids.many", [] { on_write([](cairn_record& record) { record.id.size -= ++counter > 2048 ? 1 : 0; }); }},
    };
}

Twists winner_twists() {
    return {
        {"winner.highest-step",
         [] { parts.rank = [](const Query&, const Record& record) {
                  return Rank{record.simulation_timestamp, 0};
              }; }},
        {"winner.step-before-epoch",
         [] {
             parts.rank = [](const Query&, const Record& record) {
                 return Rank{record.checkpoint_epoch, record.time_step};
             };
         }},
        {"winner.exact-step", [] { on_query([](cairn_query& query) { query.value -= query.value % 10; }); }},
        {"winner.exact-time", [] { on_query([](cairn_query& query) { query.value -= query.value % 60; }); }},
        {"winner.higher-epoch",
         [] { parts.rank = [](const Query&, const Record& record) {
                  return Rank{record.time_step, 0};
              }; }},
        {"winner.later-write",
         [] {
             parts.replaces = [](const Record&, const Record&) { return false; };
             parts.rank = [](const Query&, const Record& record) { return Rank{record.payload.front(), 0}; };
         }},
        {"winner.time-ignores-step", rank_by_step_always},
        {"winner.outranked-is-kept", keep_one_version_a_step},
        {"winner.later-process",
         [] {
             parts.replaces = [](const Record&, const Record&) { return false; };
             parts.after_loading = [](Entries& entries) { std::reverse(entries.begin(), entries.end()); };
         }},
        {"model.random-run", rank_by_step_always},
    };
}

Twists list_twists() {
    return {
        {"list.every-version", keep_one_version_a_step},
        {"list.write-order",
         [] {
             before<&Table::list>([] { good.refresh(seen.backend, &unheard); });
             parts.after_loading = [](Entries& entries) {
                 std::ranges::stable_sort(entries, {}, [](const auto& entry) { return entry->record.time_step; });
             };
         }},
        {"list.once", [] { parts.replaces = [](const Record&, const Record&) { return false; }; }},
        {"list.by-id",
         [] {
             on_list([](cairn_filter& filter) { filter.id = filter.id && filter.id->size > 0 ? filter.id : nullptr; });
         }},
        {"list.by-steps", [] { on_list([](cairn_filter& filter) { --filter.last_step; }); }},
        {"list.by-epoch",
         [] {
             on_list([](cairn_filter& filter) {
                 filter.epoch = filter.epoch && *filter.epoch != 0 ? filter.epoch : nullptr;
             });
         }},
        {"list.without-payloads",
         [] {
             on_visit([](const cairn_visitor& visitor, cairn_record record) {
                 record.payload_size = record.payload.size;
                 return visitor.record(visitor.context, &record);
             });
         }},
        {"list.stops",
         [] {
             on_visit([](const cairn_visitor& visitor, cairn_record record) {
                 return visitor.record(visitor.context, &record) | 1;
             });
         }},
        {"list.absent-store", misreport<&Table::list, CAIRN_IO_ERROR, CAIRN_OK>},
    };
}

} // namespace

Twists record_twists() {
    Twists all = field_twists();
    all.merge(winner_twists());
    all.merge(list_twists());
    return all;
}

} // namespace cairn::broken
