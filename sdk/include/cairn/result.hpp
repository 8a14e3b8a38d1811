// How an operation reports failure.
#pragma once

#include <tl/expected.hpp>

#include <exception>
#include <new>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace cairn {

/// Why an operation failed. Branch on `kind`; show `message` to a person.
///
/// A kind is added only when some caller would act on it differently, since every backend has to learn it.
struct BackendError {
    enum class Kind {
        NotFound,  ///< The store was read, and the record is not in it or is outside the Reader's scope.
        Corrupted, ///< Damage could have changed the answer. An operator has to look.
        IOError,   ///< Anything else: an absent, foreign or unreadable store, a full disk, a misused handle.
    };

    Kind kind = Kind::IOError;
    std::string message; ///< The operation, the place and the cause. Never a secret.
};

} // namespace cairn

// An engine that catches std::exception, or nothing at all, still learns the cause.
template <> inline const char* tl::bad_expected_access<cairn::BackendError>::what() const noexcept {
    return error().message.c_str();
}
template <> inline const char* tl::bad_expected_access<std::vector<cairn::BackendError>>::what() const noexcept {
    return error().empty() ? "finalize failed" : error().front().message.c_str();
}

namespace cairn {

/// What `value()` throws on a failed Result. Its `what()` is the error's message.
using RaisedError = tl::bad_expected_access<BackendError>;

/// Success, or an `Error`. It adds the `value()` that tl::expected<void, E> lacks.
template <class Error> class VoidResult : public tl::expected<void, Error> {
public:
    using tl::expected<void, Error>::expected;
    VoidResult() = default;
    VoidResult(tl::expected<void, Error> other) : tl::expected<void, Error>(std::move(other)) {}

    void value() const {
        if (!this->has_value()) throw tl::bad_expected_access<Error>(this->error());
    }
};

} // namespace cairn

// Lets the closure of `and_then` or `or_else` return a Result<void>.
template <class Error> struct tl::detail::is_expected_impl<cairn::VoidResult<Error>> : std::true_type {};

namespace cairn {

template <class T>
using Result = std::conditional_t<std::is_void_v<T>, VoidResult<BackendError>, tl::expected<T, BackendError>>;

/// A failure that converts to any Result.
using Failure = tl::unexpected<BackendError>;

inline Failure not_found(std::string message) {
    return Failure({BackendError::Kind::NotFound, std::move(message)});
}
inline Failure corrupted(std::string message) {
    return Failure({BackendError::Kind::Corrupted, std::move(message)});
}
inline Failure io_error(std::string message) {
    return Failure({BackendError::Kind::IOError, std::move(message)});
}

/// Unwinds to the nearest `guarded`, `with_writer` or `with_reader`, as `value()` does.
[[noreturn]] inline void fail(Failure failure) {
    throw RaisedError(std::move(failure.value()));
}

/// The exception in flight, as an error. REQUIRES: called inside a catch block.
inline BackendError current_error() noexcept {
    try {
        try {
            throw;
        } catch (RaisedError& raised) {
            return std::move(raised.error());
        } catch (const std::bad_alloc&) {
            throw;
        } catch (const std::exception& exception) {
            return {BackendError::Kind::IOError, exception.what()};
        } catch (...) {
            return {BackendError::Kind::IOError, "an exception of unknown type was thrown"};
        }
    } catch (...) {
        return {BackendError::Kind::IOError, "out of memory"}; // Short enough to need no allocation.
    }
}

namespace detail {
template <class T> struct AsResult {
    using type = Result<T>;
};
template <class T> struct AsResult<tl::expected<T, BackendError>> : AsResult<T> {};
template <> struct AsResult<VoidResult<BackendError>> : AsResult<void> {};

/// Calls a closure that returns nothing, a value or a Result, and gives a Result in each case.
template <class Body, class... Args>
[[gnu::always_inline]] inline auto invoke_for_result(Body&& body, Args&... args) ->
    typename AsResult<std::invoke_result_t<Body, Args&...>>::type {
    if constexpr (std::is_void_v<std::invoke_result_t<Body, Args&...>>) {
        std::forward<Body>(body)(args...);
        return {};
    } else {
        return std::forward<Body>(body)(args...);
    }
}
} // namespace detail

/// Runs `body`, and turns whatever it throws into the error of a Result.
// Inlined, as are its like in convert.hpp: after a system call the processor mispredicts every return.
template <class Body>
[[gnu::always_inline]] inline auto guarded(Body&& body) noexcept -> decltype(detail::invoke_for_result(body)) {
    try {
        return detail::invoke_for_result(body);
    } catch (...) {
        return Failure(current_error());
    }
}

} // namespace cairn
