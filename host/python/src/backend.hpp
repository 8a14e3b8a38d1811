// cairn.Backend
#pragma once

#include "predicates.hpp"
#include "reader.hpp"
#include "writer.hpp"

#include <cairn/coordinator.hpp>

#include <deque>

namespace cairn::python {

class PyBackend {
    // These come first, since their types are deduced.
    template <class Body> static auto use(const Body& body, std::shared_ptr<RecordBackend> backend) {
        if (!backend) raise_io_error("this Backend is closed");
        return call_library([&] {
            const std::shared_ptr<RecordBackend> held = std::move(backend);
            return body(*held);
        });
    }
    /// Each call holds the backend for itself, since another thread may close it meanwhile.
    template <class Body> auto use(const Body& body) { return use(body, backend_); }

public:
    explicit PyBackend(std::shared_ptr<RecordBackend> backend) : backend_(std::move(backend)) {}
    ~PyBackend() {
        without_gil([&] { backend_.reset(); });
    }
    PyBackend(const PyBackend&) = delete;
    PyBackend& operator=(const PyBackend&) = delete;

    static py::handle define() {
        using Type = FastType<PyBackend>;
        return Type::define(
            "cairn.Backend", "An open store, from `cairn.open`. Any thread may call it.",
            {Type::method<&PyBackend::writer>("writer", "writer($self, durability='strict', epoch=None)\n--\n\n"
                                                        "Start an event. One may be in flight at a time."),
             Type::method<&PyBackend::reader>("reader", "reader($self, scope=None)\n--\n\n"
                                                        "Open a Reader on an id, a Predicate or a function of an id."),
             Type::method<&PyBackend::list>("list", "list($self, id=None, first_step=None, last_step=None, epoch=None)"
                                                    "\n--\n\nAn Entry for each version, as `pandas.DataFrame` takes."),
             Type::method<&PyBackend::records>("records",
                                               "records($self, id=None, first_step=None, last_step=None, epoch=None)"
                                               "\n--\n\nA Record for each version, with its payload."),
             Type::method<&PyBackend::exists>("exists", "exists($self)\n--\n\nWhether the store has been made."),
             Type::method<&PyBackend::refresh>("refresh", "refresh($self)\n--\n\n"
                                                          "Let new Readers see what other processes have committed."),
             Type::method<&PyBackend::finalize>("finalize", "finalize($self)\n--\n\nMake every commit durable."),
             Type::method<&PyBackend::close>("close", "close($self)\n--\n\nFinalize, and let go of the store.")});
    }

    py::object writer(const Call& call) {
        const auto [durability, epoch] = call.take({"durability", "epoch"}, 0);
        const Durability level = durability.is_none() ? Durability::strict : to_durability(durability);
        const Clock::time_point when = epoch.is_none() ? Clock::now() : to_epoch(epoch);
        return FastType<PyWriter>::make(use([&](RecordBackend& backend) { return backend.writer(when, level); }));
    }

    py::object reader(const Call& call) {
        IdPredicate scope = to_scope(call.take({"scope"}, 0)[0]);
        return FastType<PyReader>::make(use([&](RecordBackend& backend) { return backend.reader(std::move(scope)); }));
    }

    py::object list(const Call& call) { return versions(call, Payloads::skip); }
    py::object records(const Call& call) { return versions(call, Payloads::read); }

    py::object exists(const Call& call) {
        call.take_none();
        return py::bool_(use([](RecordBackend& backend) { return backend.exists(); }));
    }

    py::object refresh(const Call& call) {
        call.take_none();
        use([](RecordBackend& backend) { return backend.refresh(); });
        return py::none();
    }

    py::object finalize(const Call& call) {
        call.take_none();
        use(finalize_all);
        return py::none();
    }

    py::object close(const Call& call) {
        call.take_none();
        return exit(call);
    }

    py::object exit(const Call& /*call*/) {
        if (backend_) use(finalize_all, std::move(backend_));
        return py::none();
    }

private:
    using Clock = std::chrono::system_clock;

    static Clock::time_point to_epoch(py::handle epoch) {
        constexpr std::int64_t limit = std::chrono::floor<std::chrono::seconds>(Clock::duration::max()).count();
        const std::int64_t seconds = to_time(epoch);
        if (seconds > limit || seconds < -limit) throw py::value_error("a Writer's epoch is in the years 1678 to 2261");
        return Clock::time_point(std::chrono::seconds(seconds));
    }

    py::object versions(const Call& call, Payloads payloads) {
        const auto [id, first_step, last_step, epoch] = call.take({"id", "first_step", "last_step", "epoch"}, 0);
        Filter filter;
        std::optional<Id> wanted;
        if (!id.is_none()) filter.id = wanted.emplace(id).bytes();
        if (!first_step.is_none()) filter.first_step = to_integer(first_step);
        if (!last_step.is_none()) filter.last_step = to_integer(last_step);
        if (!epoch.is_none()) filter.epoch = to_time(epoch);

        std::deque<std::pair<Record, std::uint64_t>> found;
        use([&](RecordBackend& backend) {
            return backend.list(filter, payloads, [&](const StoredRecord& record) {
                if (filter.id || !record.id.starts_with(reserved_id_prefix)) {
                    found.emplace_back(Record(record), record.payload_size);
                }
                return true;
            });
        });

        py::list listed;
        const CollectorPause paused;
        for (; !found.empty(); found.pop_front()) {
            const auto& [record, size] = found.front();
            listed.append(payloads == Payloads::skip
                              ? Tuples::entry(from_id(record.id), record, size)
                              : Tuples::record(from_id(record.id), record, from_payload(record.payload)));
        }
        return listed;
    }

    std::shared_ptr<RecordBackend> backend_;
};

} // namespace cairn::python
