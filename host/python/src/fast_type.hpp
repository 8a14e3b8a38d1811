// Python types whose methods are called once per record. pybind11's dispatch would cost more than a lookup does.
#pragma once

#include "interpreter.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <span>
#include <string>

namespace cairn::python {

/// The arguments of one call, as the interpreter passes them.
struct Call {
    py::handle self;
    PyObject* const* values;
    std::size_t positional;
    PyObject* keywords;

    /// One value for each name. Those after the first `required` are None unless given.
    template <std::size_t N>
    std::array<py::handle, N> take(const char* const (&names)[N], std::size_t required = N) const {
        if (positional > N) refuse(names, "too many arguments");
        std::array<py::handle, N> taken;
        std::copy_n(values, positional, taken.begin());
        for (Py_ssize_t at = 0; keywords && at < PyTuple_GET_SIZE(keywords); ++at) {
            PyObject* const keyword = PyTuple_GET_ITEM(keywords, at);
            const auto* name = std::ranges::find_if(
                names, [&](const char* known) { return PyUnicode_CompareWithASCIIString(keyword, known) == 0; });
            if (name == names + N || taken[name - names]) refuse(names, "unexpected " + std::string(py::repr(keyword)));
            taken[name - names] = values[positional + at];
        }
        for (std::size_t at = 0; at < N; ++at) {
            if (!taken[at] && at < required) refuse(names, std::string("missing '") + names[at] + "'");
            if (!taken[at]) taken[at] = Py_None;
        }
        return taken;
    }

    void take_none() const {
        if (positional > 0 || keywords) throw py::type_error("this method takes no arguments");
    }

private:
    [[noreturn]] static void refuse(std::span<const char* const> names, std::string why) {
        for (const char* name : names) why.append(name == names.front() ? "; the arguments are " : ", ").append(name);
        throw py::type_error(why);
    }
};

/// The Python type that holds a `T`, whose methods are `py::object name(const Call&)`.
template <class T> class FastType {
public:
    /// `doc` starts with the signature, in the form that `inspect` reads.
    template <py::object (T::*Method)(const Call&)> static PyMethodDef method(const char* name, const char* doc) {
        const auto function = reinterpret_cast<void (*)()>(dispatch<Method>);
        return {name, reinterpret_cast<PyCFunction>(function), METH_FASTCALL | METH_KEYWORDS, doc};
    }

    /// The type is a context manager, which ends in `T::exit`.
    static py::handle define(const char* name, const char* doc, std::initializer_list<PyMethodDef> own_methods) {
        auto& methods = *new std::vector<PyMethodDef>(own_methods); // The type points at these for good.
        methods.push_back({"__enter__", [](PyObject* self, PyObject*) { return Py_NewRef(self); }, METH_NOARGS, ""});
        methods.push_back(method<&T::exit>("__exit__", ""));
        methods.push_back({});
        std::array<PyType_Slot, 4> slots{{{Py_tp_doc, const_cast<char*>(doc)},
                                          {Py_tp_methods, methods.data()},
                                          {Py_tp_dealloc, reinterpret_cast<void*>(destroy)}}};
        PyType_Spec spec{name, sizeof(Box), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots.data()};
        const py::handle made = own(PyType_FromSpec(&spec)).release();
        type_ = reinterpret_cast<PyTypeObject*>(made.ptr());
        return made;
    }

    /// REQUIRES: making a `T` from `handle` does not throw.
    template <class Handle> static py::object make(Handle handle) {
        py::object object = own(type_->tp_alloc(type_, 0));
        new (&inside(object.ptr())) T(std::move(handle));
        return object;
    }

private:
    struct Box {
        PyObject head;
        T value;
    };

    static T& inside(PyObject* object) { return reinterpret_cast<Box*>(object)->value; }

    static void destroy(PyObject* object) {
        inside(object).~T();
        type_->tp_free(object);
        Py_DECREF(type_);
    }

    template <py::object (T::*Method)(const Call&)>
    static PyObject* dispatch(PyObject* self, PyObject* const* values, Py_ssize_t positional, PyObject* keywords) {
        try {
            return (inside(self).*Method)({self, values, static_cast<std::size_t>(positional), keywords})
                .release()
                .ptr();
        } catch (py::error_already_set& error) {
            error.restore();
        } catch (const py::builtin_exception& error) {
            error.set_error();
        } catch (const std::bad_alloc&) {
            PyErr_NoMemory();
        } catch (const std::exception& error) {
            PyErr_SetString(PyExc_RuntimeError, error.what());
        }
        return nullptr;
    }

    static inline PyTypeObject* type_ = nullptr;
};

/// Whether the `with` block that is ending ran to its end.
inline bool block_succeeded(const Call& exit) {
    return exit.take({"type", "value", "traceback"})[0].is_none();
}

} // namespace cairn::python
