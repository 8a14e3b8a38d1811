#include "hdf5/library.hpp"

#include <cairn/result.hpp>
#include <cairn/text.hpp>

#include <cstdlib>

namespace cairn::hdf5 {

namespace {

std::recursive_mutex& library_mutex() {
    static auto* const mutex = new std::recursive_mutex; // Never destroyed: a backend may outlive static objects.
    return *mutex;
}

} // namespace

Session::Session() : lock_(library_mutex()) {
    H5Eauto_is_v2(H5E_DEFAULT, &has_current_handler_type_);
    if (has_current_handler_type_ != 0) {
        H5Eget_auto2(H5E_DEFAULT, &handler_, &handler_data_);
        H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
        return;
    }
#ifndef H5_NO_DEPRECATED_SYMBOLS
    H5Eget_auto1(&old_style_handler_, &handler_data_);
    H5Eset_auto1(nullptr, nullptr);
#endif
}

Session::~Session() {
    if (has_current_handler_type_ != 0) H5Eset_auto2(H5E_DEFAULT, handler_, handler_data_);
#ifndef H5_NO_DEPRECATED_SYMBOLS
    else H5Eset_auto1(old_style_handler_, handler_data_);
#endif
}

void keep_quiet_at_exit() {
    // HDF5's own handler was registered earlier, and so runs later.
    [[maybe_unused]] static const int registered = std::atexit([] { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); });
}

std::string last_error() {
    std::string reason = "HDF5 gave no reason";
    const auto take_first = [](unsigned /*depth*/, const H5E_error2_t* error, void* into) -> herr_t {
        if (error->desc) guarded([&] { *static_cast<std::string*>(into) = printable(error->desc); });
        return 1;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_first, &reason);
    return reason;
}

} // namespace cairn::hdf5
