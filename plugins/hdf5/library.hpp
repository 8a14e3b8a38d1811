// Calling HDF5 as a guest in the engine's process.
#pragma once

#include <hdf5.h>

#include <mutex>
#include <string>
#include <utility>

namespace cairn::hdf5 {

/// Held around every call into HDF5, which may be built without thread safety. It keeps HDF5 from printing errors,
/// and then puts the engine's own handler back.
class Session {
public:
    Session();
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

private:
    std::unique_lock<std::recursive_mutex> lock_;
    unsigned has_current_handler_type_ = 1;
    H5E_auto2_t handler_ = nullptr;
#ifndef H5_NO_DEPRECATED_SYMBOLS
    H5E_auto1_t old_style_handler_ = nullptr;
#endif
    void* handler_data_ = nullptr;
};

/// HDF5 leaks a little when it meets a damaged header. At exit it then reports an "infinite loop closing library", and
/// a debug build aborts, unless its error reports are off. This turns them off just before.
void keep_quiet_at_exit();

/// The root cause of the call that has just failed.
std::string last_error();

/// Owns an HDF5 identifier. REQUIRES: it is destroyed within a Session.
class Id {
public:
    Id() = default;
    explicit Id(hid_t id) : id_(id) {}
    Id(Id&& other) noexcept : id_(other.release()) {}
    Id& operator=(Id&& other) noexcept {
        std::swap(id_, other.id_);
        return *this;
    }
    ~Id() {
        if (id_ >= 0) H5Idec_ref(id_);
    }

    hid_t operator*() const { return id_; }
    hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

private:
    hid_t id_ = H5I_INVALID_HID;
};

} // namespace cairn::hdf5
