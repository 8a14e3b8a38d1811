// cairn.Writer
#pragma once

#include "fast_type.hpp"
#include "values.hpp"

#include <vector>

namespace cairn::python {

class PyWriter {
public:
    explicit PyWriter(std::unique_ptr<Writer> writer) : writer_(std::move(writer), "Writer") {}

    static py::handle define() {
        using Type = FastType<PyWriter>;
        return Type::define(
            "cairn.Writer", "One checkpoint event. A `with` block commits it, or discards it on an exception.",
            {Type::method<&PyWriter::write>("write", "write($self, id, step, time, payload, epoch=None)\n--\n\n"
                                                     "Add a record. The payload is bytes, or any array in C order."),
             Type::method<&PyWriter::write_many>("write_many",
                                                 "write_many($self, records)\n--\n\n"
                                                 "Add each tuple of the arguments of `write`, or Record."),
             Type::method<&PyWriter::commit>("commit", "commit($self)\n--\n\nStore the event, and end it."),
             Type::method<&PyWriter::discard>("discard", "discard($self)\n--\n\nEnd the event without storing it.")});
    }

    py::object write(const Call& call) {
        return or_lose_event([&] {
            const Pinned record(call);
            const auto writer = writer_.turn();
            call_library([&] { return writer->write(record.view); });
        });
    }

    py::object write_many(const Call& call) {
        return or_lose_event([&] { write_each(call.take({"records"})[0]); });
    }

    py::object commit(const Call& call) {
        call.take_none();
        end(true);
        return py::none();
    }

    py::object discard(const Call& call) {
        call.take_none();
        if (!writer_.closed()) end(false);
        return py::none();
    }

    py::object exit(const Call& call) {
        if (!writer_.closed()) end(block_succeeded(call));
        return py::none();
    }

private:
    static constexpr std::size_t batch_bytes = std::size_t{1} << 20U; ///< As much as stays in the processor's cache.

    /// A record that can be read without the GIL.
    struct Pinned {
        explicit Pinned(const Call& call) : Pinned(call.take({"id", "step", "time", "payload", "epoch"}, 4)) {}
        explicit Pinned(const std::array<py::handle, 5>& fields)
            : id(fields[0]), payload(fields[3], Memory::Use::read),
              view(id.bytes(), to_integer(fields[1]), to_time(fields[2]), payload.bytes(),
                   fields[4].is_none() ? 0 : to_time(fields[4])) {}

        Id id;
        Memory payload;
        RecordView view;
    };

    /// A record that never reached the backend must fail the commit, as one that the backend refused does.
    template <class Body> py::object or_lose_event(const Body& body) {
        try {
            body();
            return py::none();
        } catch (...) {
            incomplete_ = true;
            throw;
        }
    }

    void write_each(py::handle records) {
        const auto writer = writer_.turn();
        std::vector<Pinned> batch;
        std::size_t bytes = 0;
        const auto flush = [&] {
            call_library([&] {
                for (const Pinned& record : batch) writer->write(record.view).value();
            });
            batch.clear();
            bytes = 0;
            check_signals();
        };
        // A generator may fill the same array again for its next record.
        const bool settled = PyList_CheckExact(records.ptr()) || PyTuple_CheckExact(records.ptr());
        for (const py::handle item : records) {
            const py::tuple fields(py::reinterpret_borrow<py::object>(item));
            const Pinned& record = batch.emplace_back(Call{{}, PySequence_Fast_ITEMS(fields.ptr()), fields.size(), {}});
            bytes += record.view.payload.size();
            if (batch.size() == batch_records || bytes >= batch_bytes || (!settled && record.payload.can_change())) {
                flush();
            }
        }
        flush();
    }

    void end(bool store) {
        const auto turn = writer_.turn();
        std::unique_ptr<Writer> writer = turn.release();
        const bool incomplete = incomplete_;
        call_library([&]() -> Result<void> {
            const std::unique_ptr<Writer> ending = std::move(writer);
            if (store && !incomplete) return ending->commit();
            ending->discard();
            if (store) return io_error("commit: a write had failed, so none of this event is stored");
            return {};
        });
    }

    Exclusive<Writer> writer_;
    bool incomplete_ = false;
};

} // namespace cairn::python
