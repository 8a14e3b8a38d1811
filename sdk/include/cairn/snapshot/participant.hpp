// One thing that has state.
#pragma once

#include <cairn/result.hpp>

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace cairn {

/// Either function fails by throwing anything. Neither may call the backend or the coordinator.
struct Participant {
    /// Returns the state: bytes of its own, or `scratch` once it has filled that. They are copied before the next call.
    std::function<std::span<const char>(std::vector<char>& scratch)> save;
    /// Takes bytes that `save` once gave. They last until it returns, and may not be aligned.
    std::function<void(std::span<const char> state)> restore;
};

/// The bytes of an array, which must stay where it is. A saved state of another size is an error.
template <class T, std::size_t Extent> Participant state_of(std::span<T, Extent> values) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>, "write a Participant for this type");
    const std::span<char> bytes(static_cast<char*>(static_cast<void*>(values.data())), values.size_bytes());
    return {[bytes](std::vector<char>& /*scratch*/) { return bytes; },
            [bytes](std::span<const char> state) {
                if (state.size() != bytes.size()) {
                    fail(io_error("the saved state has " + std::to_string(state.size()) + " bytes, where " +
                                  std::to_string(bytes.size()) + " are expected"));
                }
                std::copy_n(state.data(), state.size(), bytes.data());
            }};
}

/// The bytes of a number, or of a struct that holds no pointer.
template <class T> Participant state_of(T& value) {
    return state_of(std::span(&value, 1));
}

/// The elements of a vector, which may grow and shrink. A restore gives it the size that was saved.
template <class T> Participant state_of(std::vector<T>& values) {
    return {[&values](std::vector<char>& scratch) { return state_of(std::span(values)).save(scratch); },
            [&values](std::span<const char> state) {
                values.resize(state.size() / sizeof(T));
                state_of(std::span(values)).restore(state);
            }};
}

} // namespace cairn
