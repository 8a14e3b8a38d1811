// Tools for twisting the reference backend's table.
#pragma once

#include "reference.hpp"

#include <atomic>
#include <filesystem>
#include <map>

namespace cairn::broken {

using Table = cairn_plugin;

/// What the host is given. A twist changes it, and calls `good` for the rest.
inline Table table;
inline Table good;

/// What `good` has lately been given, or has handed out.
inline struct Seen {
    std::filesystem::path folder;
    std::atomic<void*> backend = nullptr;
    std::atomic<void*> writer = nullptr; ///< Null once it is released.
} seen;

// For a twist to remember things in.
inline std::atomic<bool> flag = false;
inline std::atomic<int> counter = 0;

inline const cairn_errors unheard{nullptr, [](void*, cairn_status, cairn_bytes) {}};

/// Each twist, under the name of the check that has to catch it.
using Twists = std::map<std::string, void (*)()>;
Twists record_twists();
Twists handle_twists();
Twists store_twists();

inline std::filesystem::path log_file() {
    return seen.folder / "log";
}

inline cairn_status refuse(const cairn_errors* errors) {
    return abi::report(errors, {BackendError::Kind::IOError, "refused by the twist"});
}

template <auto Call> void before(void (*action)()) {
    static const auto kept = action;
    static const auto inner = table.*Call;
    table.*Call = [](auto... arguments) {
        kept();
        return inner(arguments...);
    };
}

template <auto Call> void after(void (*action)(cairn_status)) {
    static const auto kept = action;
    static const auto inner = table.*Call;
    table.*Call = [](auto... arguments) {
        const cairn_status status = inner(arguments...);
        kept(status);
        return status;
    };
}

template <auto Call> void refuse_if(bool (*test)()) {
    static const auto kept = test;
    static const auto inner = table.*Call;
    table.*Call = [](auto... arguments) {
        return kept() ? refuse(std::get<const cairn_errors*>(std::tuple(arguments...))) : inner(arguments...);
    };
}

template <auto Call, cairn_status From, cairn_status To> void misreport() {
    table.*Call = [](auto... arguments) {
        const cairn_status status = (good.*Call)(arguments...);
        return status == From ? To : status;
    };
}

template <auto Call> void do_nothing() {
    table.*Call = [](auto... arguments) { return decltype((good.*Call)(arguments...))(); };
}

/// Changes a copy of the argument of type `const Value*` on its way in.
template <auto Call, class Value> void edit(void (*change)(Value&)) {
    static const auto kept = change;
    table.*Call = [](auto... arguments) {
        std::tuple all(arguments...);
        Value copy = *std::get<const Value*>(all);
        kept(copy);
        std::get<const Value*>(all) = &copy;
        return std::apply(good.*Call, all);
    };
}

inline void raise_flag() {
    flag = true;
}
inline bool flag_is_up() {
    return flag;
}
inline void flag_a_failure(cairn_status status) {
    if (status != CAIRN_OK) flag = true;
}

} // namespace cairn::broken
