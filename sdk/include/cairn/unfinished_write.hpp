// How a backend whose events are not atomic tells what a kill leaves from other damage.
#pragma once

#include <cairn/result.hpp>

#include <string>
#include <string_view>

namespace cairn {

/// Ends the message, which is all of an error that crosses the plugin table besides its kind.
inline constexpr std::string_view unfinished_write_mark = " [unfinished last write]";

/// The Corrupted that `list` returns if all that it could not read is a last record cut short, with nothing behind it.
/// A restore looks past this error, and no other.
inline Failure unfinished_write(std::string message) {
    return corrupted(std::move(message.append(unfinished_write_mark)));
}

inline bool is_unfinished_write(const BackendError& error) {
    return error.kind == BackendError::Kind::Corrupted && error.message.ends_with(unfinished_write_mark);
}

} // namespace cairn
