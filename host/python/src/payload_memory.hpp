// The memory that restored payloads go into.
#pragma once

#include "interpreter.hpp"

#include <cstddef>

namespace cairn::python {

/// Starts to load the memory a little way past a payload, where the next ones are likely to go.
/// Unless it is inlined first, GCC finds that it has no effect, and drops it.
[[gnu::always_inline]] inline void prefetch_past(const char* payload, std::size_t size) {
    constexpr std::size_t distance = 3072;
    constexpr std::size_t line = 64;
    if (size > distance) return;
    for (std::size_t at = 0; at < size; at += line) __builtin_prefetch(payload + distance + at, 1);
}

/// The caller fills it. REQUIRES: the GIL.
inline py::object blank_bytes(std::size_t size) {
    py::object bytes = own(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
    prefetch_past(PyBytes_AS_STRING(bytes.ptr()), size + sizeof(PyBytesObject));
    return bytes;
}

} // namespace cairn::python
