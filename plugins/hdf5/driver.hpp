// HDF5's way to the disk. Its default driver will not do: it takes file locks, cannot tell damage from a failed read,
// and after a failed write leaves a file that can be neither closed nor outlived. The files are the same.
#pragma once

#include "common/posix.hpp"
#include "common/threads.hpp"

#include <cairn/result.hpp>

#include <hdf5.h>

namespace cairn::hdf5 {

struct Channel {
    posix::File file;
    /// The first failure of the file. HDF5 is not told of failed writes, so test this after each call.
    Result<void> status = {};
    /// Turns false when HDF5 closes the file, which the engine can also cause with H5close.
    bool open = false;
    std::uint64_t writeback_end = 0;
    OwningProcess process = {};
};

/// A new identifier for the driver, which must outlive the files that use it.
hid_t register_driver();

/// Makes `access` open `channel`, whatever the name. The channel must stay put until it is closed.
herr_t use_channel(hid_t access, hid_t driver, Channel& channel);

} // namespace cairn::hdf5
