// Leaving the interpreter for the library, and being called back from it.
//
// Every call into a backend, destructors too, runs without the GIL. A plugin may hold a lock of its own while it calls
// back, and a thread that waited for that lock with the GIL in hand would stop both.
#pragma once

#include <pybind11/pybind11.h>

#include <cairn/result.hpp>

#include <unistd.h>

#include <memory>
#include <stdexcept>
#include <utility>

namespace cairn::python {

namespace py = pybind11;

/// Takes over what the C API returned, and raises its error for null.
inline py::object own(PyObject* object) {
    if (!object) throw py::error_already_set();
    return py::reinterpret_steal<py::object>(object);
}

/// What the package defines in Python. These are kept for the life of the process.
struct Definitions {
    py::handle not_found, corrupted, io_error, record, entry, to_seconds;
};
inline Definitions defined;

/// What a callback raised during this thread's call into the library.
inline thread_local PyObject* callback_exception = nullptr;

inline py::str to_text(std::string_view bytes, const char* errors) {
    return own(PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), errors));
}

[[noreturn]] inline void raise_exception(const py::object& exception) {
    PyErr_SetObject(py::type::handle_of(exception).ptr(), exception.ptr());
    throw py::error_already_set();
}

[[noreturn]] inline void raise(const BackendError& error, py::object cause = {}) {
    const py::handle type = error.kind == BackendError::Kind::NotFound    ? defined.not_found
                            : error.kind == BackendError::Kind::Corrupted ? defined.corrupted
                                                                          : defined.io_error;
    const py::object exception = type(to_text(error.message, "backslashreplace"));
    if (cause) PyException_SetCause(exception.ptr(), cause.release().ptr());
    raise_exception(exception);
}

[[noreturn]] inline void raise_io_error(std::string message) {
    raise({BackendError::Kind::IOError, std::move(message)});
}

/// A batch takes the GIL back at least once for this many records.
inline constexpr std::size_t batch_records = 256;

/// Lets Ctrl-C end a long batch.
inline void check_signals() {
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

/// An interpreter that is exiting ends each daemon thread that asks for the GIL, by an unwinding that would abort the
/// process in our frames. Such a thread waits for the exit instead.
template <class Take> auto take_gil(const Take& take) noexcept {
    try {
        return take();
    } catch (...) {
        for (;;) pause();
    }
}

/// Holds the GIL, on a thread that may or may not have it.
class Locked {
public:
    Locked() : state_(take_gil(PyGILState_Ensure)) {}
    ~Locked() { PyGILState_Release(state_); }
    Locked(const Locked&) = delete;
    Locked& operator=(const Locked&) = delete;

private:
    PyGILState_STATE state_;
};

template <class Body> auto without_gil(Body&& body) noexcept {
    PyThreadState* const thread = PyEval_SaveThread();
    auto result = guarded(std::forward<Body>(body));
    take_gil([thread] { PyEval_RestoreThread(thread); });
    return result;
}

/// Runs `body` without the GIL, and raises its failure, with a callback's exception as the cause.
template <class Body> auto call_library(Body&& body) {
    auto result = without_gil(std::forward<Body>(body));
    auto cause = py::reinterpret_steal<py::object>(std::exchange(callback_exception, nullptr));
    // KeyboardInterrupt and SystemExit stay what they are.
    if (cause && !PyErr_GivenExceptionMatches(cause.ptr(), PyExc_Exception)) raise_exception(cause);
    if (!result) raise(result.error(), std::move(cause));
    return std::move(result).value();
}

/// Runs Python for the library, which sees its exception as any other failure.
template <class Body> auto call_back(const Body& body) {
    const Locked locked;
    try {
        return body();
    } catch (py::error_already_set& error) {
        const std::string name = py::str(error.type().attr("__name__"));
        const std::string message = name + ": " + std::string(py::str(error.value()));
        if (error.trace()) PyException_SetTraceback(error.value().ptr(), error.trace().ptr());
        // The library may go on to tidy up, and an interrupt outranks whatever fails then.
        if (!callback_exception || PyErr_GivenExceptionMatches(callback_exception, PyExc_Exception)) {
            Py_XSETREF(callback_exception, error.value().inc_ref().ptr());
        }
        throw std::runtime_error(message);
    }
}

/// Something of Python's that the library may copy and drop without the GIL.
template <class T, class... Arguments> std::shared_ptr<T> share(Arguments&&... arguments) {
    return {new T(std::forward<Arguments>(arguments)...), [](T* held) {
                const Locked locked;
                delete held;
            }};
}

/// A handle of the library's that takes one call at a time. The GIL guards the bookkeeping.
template <class T> class Exclusive {
public:
    class Turn {
    public:
        explicit Turn(Exclusive& owner) : owner_(owner) { owner_.busy_ = true; }
        ~Turn() { owner_.busy_ = false; }
        Turn(const Turn&) = delete;
        Turn& operator=(const Turn&) = delete;

        T* operator->() const { return owner_.handle_.get(); }
        /// Destroy the result without the GIL.
        std::unique_ptr<T> release() const { return std::move(owner_.handle_); }

    private:
        Exclusive& owner_;
    };

    Exclusive(std::unique_ptr<T> handle, const char* name) : handle_(std::move(handle)), name_(name) {}
    ~Exclusive() {
        if (handle_) without_gil([&] { handle_.reset(); });
    }
    Exclusive(const Exclusive&) = delete;
    Exclusive& operator=(const Exclusive&) = delete;

    bool closed() const { return !busy_ && !handle_; }

    [[nodiscard]] Turn turn() {
        if (busy_) raise_io_error(std::string("this ") + name_ + " is in use: it takes one call at a time");
        if (!handle_) raise_io_error(std::string("this ") + name_ + " is closed");
        return Turn(*this);
    }

private:
    std::unique_ptr<T> handle_;
    const char* name_;
    bool busy_ = false;
};

} // namespace cairn::python
