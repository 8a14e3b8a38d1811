// Ids, numbers, times, payloads and records, between their Python and their C++ form.
#pragma once

#include "interpreter.hpp"
#include "payload_memory.hpp"

#include <cairn/record_backend.hpp>
#include <cairn/text.hpp>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

namespace cairn::python {

inline std::string type_name(py::handle value) {
    return Py_TYPE(value.ptr())->tp_name;
}

inline std::string_view view_of_bytes(py::handle bytes) {
    return {PyBytes_AS_STRING(bytes.ptr()), static_cast<std::size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

/// The bytes of a `str` or `bytes`. Stray bytes travel in a `str` as they do in a file's name.
class Id {
public:
    explicit Id(py::handle id) : owner_(py::reinterpret_borrow<py::object>(id)) {
        if (PyUnicode_Check(id.ptr())) {
            Py_ssize_t size = 0;
            if (const char* text = PyUnicode_AsUTF8AndSize(id.ptr(), &size)) {
                bytes_ = {text, static_cast<std::size_t>(size)};
                return;
            }
            PyErr_Clear();
            owner_ = own(PyUnicode_AsEncodedString(id.ptr(), "utf-8", "surrogateescape"));
        } else if (!PyBytes_Check(id.ptr())) {
            throw py::type_error("an id is str or bytes, not " + type_name(id));
        }
        bytes_ = view_of_bytes(owner_);
    }

    std::string_view bytes() const { return bytes_; }

private:
    py::object owner_;
    std::string_view bytes_;
};

inline py::str from_id(std::string_view id) {
    return to_text(id, "surrogateescape");
}

inline std::int64_t to_integer(py::handle value) {
    const long long number = PyLong_AsLongLong(value.ptr());
    if (number == -1 && PyErr_Occurred()) throw py::error_already_set();
    return number;
}

inline std::int64_t to_time(py::handle value) {
    return PyLong_CheckExact(value.ptr()) ? to_integer(value) : to_integer(defined.to_seconds(value));
}

inline Durability to_durability(py::handle name) {
    if (PyUnicode_Check(name.ptr())) {
        if (PyUnicode_CompareWithASCIIString(name.ptr(), "strict") == 0) return Durability::strict;
        if (PyUnicode_CompareWithASCIIString(name.ptr(), "relaxed") == 0) return Durability::relaxed;
    }
    throw py::value_error("durability is 'strict' or 'relaxed', not " + std::string(py::repr(name)));
}

/// The memory of an array or the like, which stays where it is while this lives.
class Memory {
public:
    enum class Use {
        read, ///< What is not in C order is copied into it.
        fill
    };

    Memory(py::handle object, Use use) : owner_(py::reinterpret_borrow<py::object>(object)) {
        if (use == Use::fill || !PyBytes_CheckExact(object.ptr())) owner_ = pin(object, use);
        if (PyBytes_CheckExact(owner_.ptr())) {
            bytes_ = {PyBytes_AS_STRING(owner_.ptr()), view_of_bytes(owner_).size()};
        } else {
            const Py_buffer& buffer = *PyMemoryView_GET_BUFFER(owner_.ptr());
            bytes_ = {static_cast<char*>(buffer.buf), static_cast<std::size_t>(buffer.len)};
        }
    }

    std::span<char> bytes() const { return bytes_; }
    bool can_change() const { return !PyBytes_CheckExact(owner_.ptr()); }

private:
    static py::object pin(py::handle object, Use use) {
        if (!PyObject_CheckBuffer(object.ptr())) {
            throw py::type_error("a state is bytes, an array or another buffer, not " + type_name(object));
        }
        if (std::string_view(Py_TYPE(object.ptr())->tp_name) == "MaskedArray") {
            throw py::type_error("a masked array would lose its mask; pass its .filled(), or its .data and .mask");
        }
        py::object view = own(PyMemoryView_FromObject(object.ptr()));
        const Py_buffer& buffer = *PyMemoryView_GET_BUFFER(view.ptr());
        if (holds_objects(buffer.format)) {
            throw py::type_error("an array of Python objects holds only their addresses; serialize it first");
        }
        const bool in_order = PyBuffer_IsContiguous(&buffer, 'C') != 0;
        if (use == Use::read) return in_order ? view : own(PyBytes_FromObject(view.ptr()));
        if (buffer.readonly != 0)
            throw py::type_error("this " + type_name(object) + " is read-only, so cannot be filled");
        if (!in_order) throw py::value_error("an array to fill must be contiguous, in C order");
        return view;
    }

    /// In a buffer's format, the names of fields stand between colons.
    static bool holds_objects(std::string_view format) {
        bool in_name = false;
        for (const char code : format) {
            if (code == ':') in_name = !in_name;
            if (code == 'O' && !in_name) return true;
        }
        return false;
    }

    py::object owner_;
    std::span<char> bytes_;
};

inline py::object from_payload(std::span<const char> bytes) {
    py::object payload = blank_bytes(bytes.size());
    std::copy_n(bytes.data(), bytes.size(), PyBytes_AS_STRING(payload.ptr()));
    return payload;
}

/// Making many tuples would set off collections that walk all of the program's objects, and find nothing.
/// REQUIRES: the GIL is held throughout.
class CollectorPause {
public:
    CollectorPause() = default;
    ~CollectorPause() {
        if (was_on_) PyGC_Enable();
    }
    CollectorPause(const CollectorPause&) = delete;
    CollectorPause& operator=(const CollectorPause&) = delete;

private:
    bool was_on_ = PyGC_Disable() != 0;
};

/// Makes named tuples of five fields. The records of one step share its numbers. REQUIRES: the GIL.
class Tuples {
public:
    static py::object record(py::object id, const RecordView& fields, py::object payload) {
        const bool plain = PyBytes_CheckExact(payload.ptr());
        return make(defined.record, plain,
                    {std::move(id), step_.of(fields.time_step), time_.of(fields.simulation_timestamp),
                     std::move(payload), epoch_.of(fields.checkpoint_epoch)});
    }

    static py::object entry(py::object id, const RecordView& fields, std::uint64_t size) {
        return make(defined.entry, true,
                    {std::move(id), step_.of(fields.time_step), time_.of(fields.simulation_timestamp),
                     epoch_.of(fields.checkpoint_epoch), size_.of(static_cast<std::int64_t>(size))});
    }

private:
    struct Number {
        std::int64_t value;
        PyObject* object; // The last is kept for the life of the process.

        py::object of(std::int64_t wanted) {
            if (!object || wanted != value) Py_XSETREF(object, py::int_(wanted).release().ptr());
            value = wanted;
            return py::reinterpret_borrow<py::object>(object);
        }
    };

    static py::object make(py::handle of_type, bool plain, std::array<py::object, 5> fields) {
        auto* type = reinterpret_cast<PyTypeObject*>(of_type.ptr());
        py::object tuple = own(type->tp_alloc(type, std::ssize(fields)));
        for (Py_ssize_t at = 0; at < std::ssize(fields); ++at) {
            PyTuple_SET_ITEM(tuple.ptr(), at, fields[at].release().ptr());
        }
        // It can be part of no cycle, and the collector would walk each of a million again and again.
        if (plain) PyObject_GC_UnTrack(tuple.ptr());
        return tuple;
    }

    static inline Number step_, time_, epoch_, size_;
};

} // namespace cairn::python
