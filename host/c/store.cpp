// The C API's stores, writers and readers.
#include "status.hpp"

#include <cairn/coordinator.hpp>
#include <cairn/memory_sink.hpp>
#include <cairn/version.hpp>

using namespace cairn;
using namespace cairn::c;

struct cairn_store {
    std::shared_ptr<RecordBackend> backend;
};

struct cairn_writer {
    std::unique_ptr<Writer> event;
    bool incomplete = false; ///< A record was refused here, so the backend does not know that it is missing.
};

struct cairn_reader {
    std::unique_ptr<Reader> view;
    Record found = {};
};

namespace {

RecordBackend& backend_of(cairn_store* store) {
    return *given(store, "the store").backend;
}

Query checked(const cairn_query* query) {
    if (given(query, "the query").kind < CAIRN_LATEST || query->kind > CAIRN_AT_TIME) {
        fail(io_error("a query's kind is CAIRN_LATEST, CAIRN_AT_STEP or CAIRN_AT_TIME"));
    }
    return abi::from_c(*query);
}

template <class Make> cairn_status write_made(cairn_writer* writer, const Make& make) noexcept {
    return status_of([&] {
        const bool before = std::exchange(given(writer, "the writer").incomplete, true);
        const cairn_record& record = make();
        const auto payload = bytes_at<const char>(record.payload.data, record.payload.size);
        writer->incomplete = before;
        return writer->event->write({abi::from_c(record.id), record.step, record.time, payload, record.epoch});
    });
}

} // namespace

const char* cairn_version() {
    return LIBRARY_VERSION_STRING;
}

const char* cairn_last_error() {
    return last_error.c_str();
}

cairn_status cairn_parse_time(const char* text, int64_t* seconds) {
    return status_of([&] { given(seconds, "the result") = parse_timestamp(&given(text, "the time")).value(); });
}

cairn_status cairn_set_log(void (*log)(void*, cairn_bytes), void* context) {
    return status_of([&] {
        set_log(log ? LogSink([=](std::string_view message) { log(context, abi::to_c(message)); }) : LogSink{});
    });
}

cairn_status cairn_open(const char* name, int32_t access, cairn_store** store) {
    return open_into(store, [&] {
        const Access wanted = access == CAIRN_READ_WRITE ? Access::read_write : Access::read_only;
        return new cairn_store{open_backend(&given(name, "the store's name"), wanted).value()};
    });
}

cairn_status cairn_finalize(cairn_store* store) {
    return status_of([&] { return finalize_all(backend_of(store)); });
}

cairn_status cairn_close(cairn_store* store) {
    const std::unique_ptr<cairn_store> owned(store);
    return store ? cairn_finalize(store) : cairn_status{CAIRN_OK};
}

cairn_status cairn_exists(cairn_store* store, int32_t* exists) {
    return status_of([&] { given(exists, "the result") = backend_of(store).exists().value() ? 1 : 0; });
}

cairn_status cairn_refresh(cairn_store* store) {
    return status_of([&] { return backend_of(store).refresh(); });
}

cairn_status cairn_list(cairn_store* store, const cairn_filter* filter, int32_t with_payloads,
                        int32_t (*visit)(void*, const cairn_record*), void* context) {
    return status_of([&] {
        if (!visit) refuse_null("the visitor");
        const Payloads payloads = with_payloads != 0 ? Payloads::read : Payloads::skip;
        return backend_of(store).list(filter ? abi::from_c(*filter) : Filter{}, payloads,
                                      [&](const StoredRecord& found) {
                                          const cairn_record record = abi::to_c(found);
                                          return visit(context, &record) != 0;
                                      });
    });
}

cairn_status cairn_begin(cairn_store* store, int32_t durability, cairn_writer** writer) {
    return open_into(writer, [&] {
        const Durability level = durability == CAIRN_RELAXED ? Durability::relaxed : Durability::strict;
        return new cairn_writer{backend_of(store).writer(std::chrono::system_clock::now(), level).value()};
    });
}

cairn_status cairn_write(cairn_writer* writer, cairn_bytes id, int64_t step, int64_t time, const void* payload,
                         size_t size) {
    return write_made(writer, [&] {
        return cairn_record{id, step, time, 0, {static_cast<const char*>(payload), size}, size};
    });
}

cairn_status cairn_write_record(cairn_writer* writer, const cairn_record* record) {
    return write_made(writer, [&] { return given(record, "the record"); });
}

cairn_status cairn_commit(cairn_writer* writer) {
    const std::unique_ptr<cairn_writer> owned(writer);
    return status_of([&]() -> Result<void> {
        if (!given(writer, "the writer").incomplete) return writer->event->commit();
        writer->event->discard();
        return io_error("commit: a write had failed, so none of this event is stored");
    });
}

void cairn_discard(cairn_writer* writer) {
    const std::unique_ptr<cairn_writer> owned(writer);
    if (writer) writer->event->discard();
}

cairn_status cairn_open_reader(cairn_store* store, int32_t (*scope)(void*, cairn_bytes), void* context,
                               cairn_reader** reader) {
    return open_into(reader, [&] {
        IdPredicate test;
        if (scope) test = [=](const std::string& id) { return scope(context, abi::to_c(std::string_view(id))) != 0; };
        return new cairn_reader{backend_of(store).reader(std::move(test)).value()};
    });
}

cairn_status cairn_find(cairn_reader* reader, const cairn_query* query, cairn_record* found) {
    return status_of([&] {
        RecordFiller filler(given(reader, "the reader").found);
        cairn_record& result = given(found, "the result");
        Result<void> outcome = reader->view->find(checked(query), filler);
        result = outcome ? abi::to_c(reader->found) : cairn_record{};
        return outcome;
    });
}

cairn_status cairn_read(cairn_reader* reader, const cairn_query* query, void* memory, size_t size,
                        cairn_record* found) {
    return status_of([&] {
        ExactSink sink(bytes_at<char>(memory, size));
        Result<void> outcome = given(reader, "the reader").view->find(checked(query), sink);
        if (outcome && found) {
            const cairn_bytes id = query->id;
            *found = abi::to_c(sink.fields());
            found->id = id;
        }
        return outcome;
    });
}

cairn_status cairn_close_reader(cairn_reader* reader) {
    const std::unique_ptr<cairn_reader> owned(reader);
    return status_of([&] { return reader ? reader->view->close() : Result<void>{}; });
}
