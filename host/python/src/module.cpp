// cairn._native. This is the only file that compiles pybind11.
#include "backend.hpp"
#include "coordinator.hpp"

#include <cairn/version.hpp>

PYBIND11_MODULE(_native, module) {
    using namespace cairn::python;

    const auto from = [](const char* place, const char* name) {
        return py::object(py::module_::import(place).attr(name)).release();
    };
    defined = {from("cairn._values", "NotFound"), from("cairn._values", "Corrupted"),
               from("cairn._values", "IOError"),  from("cairn._values", "Record"),
               from("cairn._values", "Entry"),    from("cairn._times", "to_seconds")};

    module.attr("version") = cairn::LIBRARY_VERSION_STRING;
    module.attr("Backend") = PyBackend::define();
    module.attr("Writer") = PyWriter::define();
    module.attr("Reader") = PyReader::define();
    module.def("open", [](const std::string& store, bool read_only) {
        const cairn::Access access = read_only ? cairn::Access::read_only : cairn::Access::read_write;
        return FastType<PyBackend>::make(call_library([&] { return cairn::open_backend(store, access); }));
    });
    module.def("parse_timestamp", [](const std::string& text) {
        const auto seconds = cairn::parse_timestamp(text);
        if (!seconds) throw py::value_error(seconds.error().message);
        return *seconds;
    });
    define_predicates(module);
    define_schedules(module);
    define_coordinator(module);
}
