// What every function of the C API does at its edge.
#pragma once

#include <cairn/cairn.h>
#include <cairn/plugin/convert.hpp>

#include <string>

namespace cairn::c {

inline thread_local std::string last_error;

/// Runs `body`, which returns nothing or Result<void>, and keeps its error for `cairn_last_error`.
template <class Body> cairn_status status_of(Body&& body) noexcept {
    Result<void> result = guarded(std::forward<Body>(body));
    if (result) return CAIRN_OK;
    last_error = std::move(result.error().message);
    return abi::to_status(result.error().kind);
}

[[noreturn]] inline void refuse_null(const char* what) {
    fail(io_error(std::string(what) + " is null: it was never set, failed to open or has been closed"));
}

template <class T> T& given(T* pointer, const char* what) {
    if (!pointer) refuse_null(what);
    return *pointer;
}

template <class Char, class Void> std::span<Char> bytes_at(Void* memory, std::size_t size) {
    if (!memory && size > 0) refuse_null("the memory");
    return {static_cast<Char*>(memory), size};
}

/// Sets `*handle` to what `open` returns, or to null.
template <class Handle, class Open> cairn_status open_into(Handle** handle, const Open& open) noexcept {
    return status_of([&] {
        given(handle, "the place for the handle") = nullptr;
        *handle = open();
    });
}

} // namespace cairn::c
