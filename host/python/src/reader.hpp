// cairn.Reader
#pragma once

#include "fast_type.hpp"
#include "values.hpp"

#include <cairn/memory_sink.hpp>

#include <vector>

namespace cairn::python {

/// Gathers up to `Records` found records while the GIL is released.
///
/// Making a `bytes` needs the GIL. So small payloads wait here to be copied, which is quicker than taking it for each,
/// and only a large one is read straight into its `bytes`.
template <std::size_t Records> class Gatherer final : public MemorySink {
public:
    // NOLINTNEXTLINE(modernize-use-equals-default): that would let `waiting_` be zeroed.
    Gatherer() {}

    /// Notes that the next lookup is for `position`, which `take` gives back. REQUIRES: it is not full.
    void expect(std::size_t position) {
        Found& found = found_[count_++];
        found.position = position;
        found.offset = used_;
        found.fields = {};
    }
    void forget_last() { --count_; }
    bool full() const { return count_ == Records || used_ + large > waiting_.size(); }

    /// Calls `receive(position, fields, payload)` for each record, and leaves this empty. REQUIRES: the GIL.
    template <class Receive> void take(const Receive& receive) {
        for (Found& found : std::span(found_).first(std::exchange(count_, 0))) {
            receive(found.position, found.fields,
                    found.fields.payload.size() >= large ? std::move(found.large) : from_payload(found.fields.payload));
        }
        used_ = 0;
    }

private:
    static constexpr std::size_t large = std::size_t{16} << 10U;

    struct Found {
        std::size_t position = 0;
        std::size_t offset = 0;
        RecordView fields;
        py::object large;
    };

    char* room_for(const StoredRecord& record) override {
        Found& found = found_[count_ - 1];
        const std::size_t size = record.payload_size;
        char* room = waiting_.data() + found.offset;
        used_ = found.offset + (size < large ? size : 0); // A backend may begin a record again.
        if (size >= large) {
            call_back([&] { found.large = blank_bytes(size); });
            room = PyBytes_AS_STRING(found.large.ptr());
        }
        found.fields = {{}, record.time_step, record.simulation_timestamp, {room, size}, record.checkpoint_epoch};
        return room;
    }

    std::array<Found, Records> found_;
    std::size_t count_ = 0;
    std::array<char, large + (Records - 1) * 1024> waiting_;
    std::size_t used_ = 0;
};

class PyReader {
public:
    explicit PyReader(std::unique_ptr<Reader> reader) : reader_(std::move(reader), "Reader") {}

    static py::handle define() {
        using Type = FastType<PyReader>;
        return Type::define(
            "cairn.Reader", "Lookups within a scope. With `out`, an array of the payload's exact size, they fill that.",
            {Type::method<&PyReader::find_latest>("find_latest", "find_latest($self, id, out=None)\n--\n\n"
                                                                 "The record of `id` with the highest step."),
             Type::method<&PyReader::find_at_step>("find_at_step", "find_at_step($self, id, step, out=None)\n--\n\n"
                                                                   "The record of `id` at exactly this step."),
             Type::method<&PyReader::find_at_time>("find_at_simulation_timestamp",
                                                   "find_at_simulation_timestamp($self, id, time, out=None)\n--\n\n"
                                                   "The record of `id` at exactly this time."),
             Type::method<&PyReader::find_latest_many>(
                 "find_latest_many", "find_latest_many($self, ids, missing_ok=False)\n--\n\n"
                                     "The latest record of each id. With `missing_ok`, None stands for NotFound."),
             Type::method<&PyReader::fill_latest>(
                 "fill_latest",
                 "fill_latest($self, ids, out)\n--\n\n"
                 "Put the latest payload of each id into its row of `out`, and return an Entry for each."),
             Type::method<&PyReader::close>("close", "close($self)\n--\n\nRelease what the Reader holds.")});
    }

    py::object find_latest(const Call& call) {
        const auto [id, out] = call.take({"id", "out"}, 1);
        return find(id, Query::Kind::latest, 0, out);
    }

    py::object find_at_step(const Call& call) {
        const auto [id, step, out] = call.take({"id", "step", "out"}, 2);
        return find(id, Query::Kind::at_step, to_integer(step), out);
    }

    py::object find_at_time(const Call& call) {
        const auto [id, time, out] = call.take({"id", "time", "out"}, 2);
        return find(id, Query::Kind::at_time, to_time(time), out);
    }

    py::object find_latest_many(const Call& call) {
        const auto [given, missing_ok] = call.take({"ids", "missing_ok"}, 1);
        const bool tolerant = py::bool_(py::reinterpret_borrow<py::object>(missing_ok));
        const py::tuple ids = to_ids(given);
        py::list records = own(PySequence_Repeat(py::list(py::make_tuple(py::none())).ptr(), std::ssize(ids)));

        const auto reader = reader_.turn();
        const auto gatherer = std::make_unique<Gatherer<batch_records>>();
        for (std::size_t first = 0; first < ids.size(); first += batch_records) {
            const std::vector<Id> batch = batch_of(ids, first);
            for (std::size_t next = 0; next < batch.size();) {
                call_library([&] { return gather(reader, batch, next, tolerant, *gatherer); });
                check_signals();
                const CollectorPause paused;
                gatherer->take([&](std::size_t at, const RecordView& fields, py::object payload) {
                    records[first + at] = Tuples::record(ids[first + at], fields, std::move(payload));
                });
            }
        }
        return records;
    }

    py::object fill_latest(const Call& call) {
        const auto [given, out] = call.take({"ids", "out"});
        const py::tuple ids = to_ids(given);
        const Memory memory(out, Memory::Use::fill);
        if (py::len(out) != ids.size()) throw py::value_error("`out` needs one row for each id");
        const std::size_t row = ids.empty() ? 0 : memory.bytes().size() / ids.size();

        const auto reader = reader_.turn();
        py::list entries;
        for (std::size_t first = 0; first < ids.size(); first += batch_records) {
            check_signals();
            const std::vector<Id> batch = batch_of(ids, first);
            std::array<RecordView, batch_records> found;
            call_library([&] {
                for (std::size_t at = 0; at < batch.size(); ++at) {
                    const std::span<char> place = memory.bytes().subspan((first + at) * row, row);
                    prefetch_past(place.data(), row);
                    ExactSink sink(place);
                    reader->find({batch[at].bytes()}, sink).value();
                    found[at] = sink.fields();
                }
            });
            const CollectorPause paused;
            for (std::size_t at = 0; at < batch.size(); ++at) {
                entries.append(Tuples::entry(ids[first + at], found[at], row));
            }
        }
        return entries;
    }

    py::object close(const Call& call) {
        call.take_none();
        end(true);
        return py::none();
    }

    py::object exit(const Call& call) {
        end(block_succeeded(call));
        return py::none();
    }

private:
    static py::tuple to_ids(py::handle given) {
        if (PyUnicode_Check(given.ptr()) || PyBytes_Check(given.ptr())) {
            throw py::type_error("this takes a list of ids; for one, call find_latest");
        }
        return {py::reinterpret_borrow<py::object>(given)};
    }

    static std::vector<Id> batch_of(const py::tuple& ids, std::size_t first) {
        std::vector<Id> batch;
        batch.reserve(batch_records);
        for (std::size_t at = first; at < std::min(ids.size(), first + batch_records); ++at)
            batch.emplace_back(ids[at]);
        return batch;
    }

    py::object find(py::handle given, Query::Kind kind, std::int64_t value, py::handle out) {
        const Id id(given);
        const Query query{id.bytes(), kind, value};
        const auto reader = reader_.turn();
        auto name = py::reinterpret_borrow<py::object>(given);
        if (!out.is_none()) {
            const Memory memory(out, Memory::Use::fill);
            ExactSink sink(memory.bytes());
            call_library([&] { return reader->find(query, sink); });
            return Tuples::record(std::move(name), sink.fields(), py::reinterpret_borrow<py::object>(out));
        }
        Gatherer<1> gatherer;
        gatherer.expect(0);
        call_library([&] { return reader->find(query, gatherer); });
        py::object record;
        gatherer.take([&](std::size_t /*position*/, const RecordView& fields, py::object payload) {
            record = Tuples::record(name, fields, std::move(payload));
        });
        return record;
    }

    /// Looks up `ids` from `next` on, which it moves, until `gatherer` is full.
    static Result<void> gather(const Exclusive<Reader>::Turn& reader, std::span<const Id> ids, std::size_t& next,
                               bool missing_ok, Gatherer<batch_records>& gatherer) {
        for (; next < ids.size() && !gatherer.full(); ++next) {
            gatherer.expect(next);
            Result<void> found = reader->find({ids[next].bytes()}, gatherer);
            if (found) continue;
            if (!missing_ok || found.error().kind != BackendError::Kind::NotFound) return found;
            gatherer.forget_last();
        }
        return {};
    }

    void end(bool report) {
        if (reader_.closed()) return;
        const auto turn = reader_.turn();
        std::unique_ptr<Reader> reader = turn.release();
        call_library([&] {
            const std::unique_ptr<Reader> ending = std::move(reader);
            return report ? ending->close() : Result<void>{};
        });
    }

    Exclusive<Reader> reader_;
};

} // namespace cairn::python
