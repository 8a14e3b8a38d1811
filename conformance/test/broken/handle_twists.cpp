// Twists on the table's manners, and on the life of Writers and Readers.
#include "twisting.hpp"

#include <unistd.h>

#include <cstdio>

namespace cairn::broken {
namespace {

void discard_live_writer() {
    if (seen.writer) good.discard(seen.writer);
}

void grant_every_writer() {
    table.open_writer = [](void* backend, auto epoch, auto durability, void** writer, auto*) -> cairn_status {
        *writer = nullptr;
        good.open_writer(backend, epoch, durability, writer, &unheard);
        return CAIRN_OK;
    };
}

void on_scope(void (*change)(cairn_scope&)) {
    static const auto kept = change;
    table.open_reader = [](void* backend, cairn_scope scope, auto... rest) {
        kept(scope);
        return good.open_reader(backend, scope, rest...);
    };
}

void share_one_buffer() {
    edit<&Table::find>(+[](cairn_sink& sink) {
        static thread_local cairn_sink hosts;
        hosts = sink;
        sink.begin = [](void* context, const cairn_record* record) {
            static std::mutex mutex;
            static Record buffer;
            std::unique_lock lock(mutex);
            buffer = Record(abi::from_c(*record));
            lock.unlock();
            usleep(500);
            lock.lock();
            const cairn_record found = abi::to_c(RecordView(buffer));
            return hosts.begin(context, &found);
        };
    });
}

Twists table_twists() {
    return {
        {"table.traits", [] { table.capabilities &= ~std::uint32_t{CAIRN_ATOMIC}; }},
        {"table.errors-reported", [] { edit<&Table::find>(+[](cairn_errors& errors) { errors = unheard; }); }},
        {"table.sink-protocol",
         [] {
             edit<&Table::find>(+[](cairn_sink& sink) {
                 static const auto begin = sink.begin;
                 sink.begin = [](void* context, const cairn_record* record) {
                     cairn_record unsized = *record;
                     unsized.payload_size = 0;
                     return begin(context, &unsized);
                 };
             });
         }},
        {"table.sink-failure", misreport<&Table::find, CAIRN_IO_ERROR, CAIRN_OK>},
    };
}

Twists writer_twists() {
    return {
        {"slot.second-refused", grant_every_writer},
        {"slot.freed-by-commit", [] { refuse_if<&Table::open_writer>([] { return seen.writer != nullptr; }); }},
        {"slot.freed-by-failed-commit",
         [] {
             after<&Table::commit>(flag_a_failure);
             refuse_if<&Table::open_writer>(flag_is_up);
         }},
        {"slot.freed-by-release", do_nothing<&Table::release_writer>},
        {"slot.freed-once", [] { before<&Table::release_writer>(discard_live_writer); }},

        {"commit.is-final", misreport<&Table::commit, CAIRN_IO_ERROR, CAIRN_OK>},
        {"commit.empty-event",
         [] {
             before<&Table::write>(raise_flag);
             refuse_if<&Table::commit>([] { return !flag.exchange(false); });
         }},
        {"commit.failed-write",
         [] {
             table.write = [](void* writer, const cairn_record* record, const cairn_errors* errors) {
                 return record->id.size > max_id_size ? refuse(errors) : good.write(writer, record, errors);
             };
         }},
        {"commit.dropped", [] { before<&Table::release_writer>([] { good.commit(seen.writer, &unheard); }); }},
        {"commit.discard", do_nothing<&Table::discard>},
        {"commit.one-per-record", [] { refuse_if<&Table::open_writer>([] { return ++counter > 128; }); }},

        {"finalize.reports-dropped", [] { before<&Table::release_writer>(discard_live_writer); }},
        {"finalize.reports-once",
         [] {
             after<&Table::finalize>(flag_a_failure);
             refuse_if<&Table::finalize>(flag_is_up);
         }},
        {"finalize.no-false-alarm",
         [] {
             after<&Table::write>(flag_a_failure);
             refuse_if<&Table::finalize>([] { return flag.exchange(false); });
         }},
        {"finalize.stays-usable",
         [] {
             before<&Table::finalize>(raise_flag);
             refuse_if<&Table::open_writer>(flag_is_up);
         }},
        {"finalize.during-event", [] { before<&Table::finalize>(discard_live_writer); }},

        {"lifetime.reader-outlives",
         [] {
             before<&Table::release_backend>(raise_flag);
             refuse_if<&Table::find>(flag_is_up);
         }},
        {"lifetime.writer-outlives", [] { before<&Table::release_backend>(discard_live_writer); }},
        {"lifetime.release-finalizes",
         [] { parts.writes_on = [](Occasion occasion) { return occasion == Occasion::strict_commit; }; }},
        {"lifetime.separate-stores",
         [] {
             parts.folder = [](const std::string& path) {
                 static const std::string first = path;
                 return std::string(first);
             };
         }},
    };
}

Twists reader_twists() {
    return {
        {"reader.own-commits",
         [] {
             parts.shown_to_reader = [](const Snapshot& current) {
                 static const Snapshot first = current;
                 return Snapshot(first);
             };
         }},
        {"reader.close",
         [] {
             before<&Table::close_reader>(raise_flag);
             refuse_if<&Table::find>(flag_is_up);
         }},
        {"reader.snapshot",
         [] {
             table.find = [](void*, auto... rest) {
                 void* fresh = nullptr;
                 good.open_reader(seen.backend, {}, &fresh, &unheard);
                 const abi::Handle owner(fresh, good.release_reader);
                 return good.find(fresh, rest...);
             };
         }},

        {"scope.excludes", [] { on_scope([](cairn_scope& scope) { scope = {}; }); }},
        {"scope.per-reader",
         [] {
             on_scope([](cairn_scope& scope) {
                 static const cairn_scope first = scope;
                 scope = first;
             });
         }},
        {"scope.whole-id",
         [] {
             on_scope([](cairn_scope& scope) {
                 static const auto contains = scope.contains;
                 scope.contains = [](void* context, cairn_bytes id, const cairn_errors* errors) {
                     return contains(context, {id.data, strnlen(id.data, id.size)}, errors);
                 };
             });
         }},
        {"scope.throwing", misreport<&Table::find, CAIRN_IO_ERROR, CAIRN_NOT_FOUND>},

        {"threads.readers-beside-writer", share_one_buffer},
        {"threads.race-for-slot", grant_every_writer},
        {"threads.handles-move", [] { refuse_if<&Table::write>([] { return gettid() != getpid(); }); }},

        // Not for any one check, but for the runner's own tests.
        {"small-payloads", [] { parts.max_payload = 1000; }},
        {"hang", [] { before<&Table::commit>([] { pause(); }); }},
        {"crash", [] { before<&Table::commit>(std::abort); }},
        {"exit", [] { before<&Table::commit>([] { _exit(0); }); }},
        {"crash-on-open", [] { before<&Table::open>(std::abort); }},
        {"other-major", [] { ++table.abi_major; }},
        {"rude",
         [] {
             table.commit = [](void*, const cairn_errors* errors) {
                 std::puts("a \x1b[31mred\x1b[0m line");
                 return abi::report(errors, {BackendError::Kind::IOError, "<\"it's\"> & \\ \x1b \xff"});
             };
         }},
    };
}

} // namespace

Twists handle_twists() {
    Twists all = table_twists();
    all.merge(writer_twists());
    all.merge(reader_twists());
    return all;
}

} // namespace cairn::broken
