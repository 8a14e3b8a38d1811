#include "hdf5/driver.hpp"

#if H5_VERSION_GE(1, 13, 2)
#include <H5FDdevelop.h>
#endif

#include <algorithm>
#include <limits>

namespace cairn::hdf5 {

namespace {

constexpr std::uint64_t writeback_size = std::uint64_t{4} << 20U;

struct Settings {
    Channel* channel;
};

struct Handle : H5FD_t {
    Channel* channel = nullptr;
    haddr_t allocated = 0;
    haddr_t written = 0;
};

Handle& handle_of(H5FD_t* file) {
    return *static_cast<Handle*>(file);
}

template <class Work> void unless_failed(Channel& channel, const Work& work) {
    if (channel.status) channel.status = guarded(work);
}

/// HDF5 flushes all its files at exit, even in the child of a fork, where they are the parent's.
template <class Work> void change_file(Channel& channel, const Work& work) {
    if (!channel.process.is_another()) unless_failed(channel, work);
}

H5FD_t* open(const char* /*name*/, unsigned /*flags*/, hid_t access, haddr_t /*largest*/) {
    Channel& channel = *static_cast<const Settings*>(H5Pget_driver_info(access))->channel;
    Handle* handle = nullptr;
    unless_failed(channel, [&] {
        handle = new Handle{{}, &channel, 0, channel.file.size()};
        channel.open = true;
    });
    return handle;
}

herr_t close(H5FD_t* file) {
    handle_of(file).channel->open = false;
    delete &handle_of(file);
    return 0;
}

herr_t read(H5FD_t* file, H5FD_mem_t type, hid_t /*transfer*/, haddr_t at, std::size_t size, void* into) {
    Channel& channel = *handle_of(file).channel;
    std::size_t count = 0;
    unless_failed(channel, [&] { count = channel.file.read_at(at, {static_cast<char*>(into), size}); });
    // The search for the signature runs past the end. For anything else, zeros would hide a cut.
    std::fill_n(static_cast<char*>(into) + count, size - count, '\0');
    return count == size || type == H5FD_MEM_SUPER ? 0 : -1;
}

herr_t write(H5FD_t* file, H5FD_mem_t /*type*/, hid_t /*transfer*/, haddr_t at, std::size_t size, const void* bytes) {
    Handle& handle = handle_of(file);
    Channel& channel = *handle.channel;
    handle.written = std::max<haddr_t>(handle.written, at + size);
    change_file(channel, [&] { channel.file.write_at(at, {static_cast<const char*>(bytes), size}); });
    if (handle.written - channel.writeback_end >= writeback_size) {
        channel.file.start_writeback(channel.writeback_end, handle.written - channel.writeback_end);
        channel.writeback_end = handle.written;
    }
    return 0;
}

herr_t truncate(H5FD_t* file, hid_t /*transfer*/, hbool_t /*closing*/) {
    Handle& handle = handle_of(file);
    change_file(*handle.channel, [&] {
        // Growing by a write respects `ulimit -f` without a signal.
        if (handle.allocated > handle.written) handle.channel->file.write_at(handle.allocated - 1, {"", 1});
        else if (handle.allocated < handle.written) handle.channel->file.truncate(handle.allocated);
    });
    handle.written = handle.allocated;
    return 0;
}

} // namespace

hid_t register_driver() {
    H5FD_class_t driver{};
#if H5_VERSION_GE(1, 13, 2)
    driver.version = H5FD_CLASS_VERSION;
    driver.value = H5_VFD_RESERVED + 67; // From the range that needs no registration.
#endif
    driver.name = "cairn";
    driver.maxaddr = std::numeric_limits<std::int64_t>::max();
    driver.fc_degree = H5F_CLOSE_WEAK;
    driver.fapl_size = sizeof(Settings);
    driver.open = open;
    driver.close = close;
    driver.read = read;
    driver.write = write;
    driver.truncate = truncate;
    driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return static_cast<const Handle*>(file)->allocated; };
    driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) { return static_cast<const Handle*>(file)->written; };
    driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
        handle_of(file).allocated = end;
        return herr_t{0};
    };
    return H5FDregister(&driver);
}

herr_t use_channel(hid_t access, hid_t driver, Channel& channel) {
    const Settings settings{&channel};
    return H5Pset_driver(access, driver, &settings);
}

} // namespace cairn::hdf5
