// cairn.Predicate, and what else may be a Reader's scope.
#pragma once

#include "values.hpp"

#include <cairn/id_predicates.hpp>

#include <vector>

namespace cairn::python {

struct Predicate {
    IdPredicate test;
};

/// None takes every id, and an id takes itself.
inline IdPredicate to_scope(py::handle scope) {
    if (scope.is_none()) return {};
    if (PyUnicode_Check(scope.ptr()) || PyBytes_Check(scope.ptr())) return exact_id(Id(scope).bytes());
    if (py::isinstance<Predicate>(scope)) return scope.cast<const Predicate&>().test;
    if (PyCallable_Check(scope.ptr()) == 0) {
        throw py::type_error("a scope is an id, a Predicate or a function of an id, not " + type_name(scope));
    }
    return [function = share<py::object>(py::reinterpret_borrow<py::object>(scope))](const std::string& id) {
        return call_back([&]() -> bool { return py::bool_((*function)(from_id(id))); });
    };
}

inline void define_predicates(py::module_& module) {
    const auto text = [](py::handle id) { return std::string(Id(id).bytes()); };
    const auto scopes = [](const py::args& parts) {
        std::vector<IdPredicate> converted;
        for (const py::handle part : parts) converted.push_back(to_scope(part));
        return converted;
    };
    const auto negate = [](py::handle scope) { return Predicate{not_fn(to_scope(scope))}; };
    const auto both = [=](const py::args& parts) { return Predicate{all_of(scopes(parts))}; };
    const auto either = [=](const py::args& parts) { return Predicate{any_of(scopes(parts))}; };

    py::class_<Predicate>(module, "Predicate", "A test of ids that runs without the GIL. Combine them with &, | and ~.")
        .def("__call__",
             [=](const Predicate& self, py::handle id) {
                 return call_library([&, bytes = text(id)] { return self.test(bytes); });
             })
        .def("__and__", both)
        .def("__or__", either)
        .def("__invert__", negate);

    const auto define = [&](const char* name, auto make, const char* doc) {
        module.def(
            name, [=](py::handle wanted) { return Predicate{make(text(wanted))}; }, py::arg("wanted"), doc);
    };
    define("exact_id", exact_id, "The one id.");
    define("primary_prefix", primary_prefix, "Ids whose first segment is `wanted`. Both ':' and '.' end a segment.");
    define("contains_segment", contains_segment, "Ids that have `wanted` as a whole segment.");
    define("starts_with", starts_with, "Ids that begin with `wanted`, whatever the segments.");
    module.def(
        "at_position",
        [=](std::size_t position, py::handle wanted) { return Predicate{at_position(position, text(wanted))}; },
        py::arg("position"), py::arg("wanted"), "Ids whose segment number `position`, from 0, is `wanted`.");
    module.def("all_of", both, "Ids that every scope takes.");
    module.def("any_of", either, "Ids that some scope takes.");
    module.def("not_fn", negate, py::arg("scope"), "Ids that `scope` refuses.");
}

} // namespace cairn::python
