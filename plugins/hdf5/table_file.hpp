// One HDF5 file, as a few one-dimensional datasets. docs/hdf5.md gives the layout.
#pragma once

#include "common/parts/storage.hpp"
#include "hdf5/driver.hpp"
#include "hdf5/library.hpp"

#include <map>

namespace cairn::hdf5 {

enum class Compression { none, gzip };

/// Any thread may call it.
class TableFile {
public:
    /// Opens a finished file.
    explicit TableFile(posix::File file);
    /// Starts a table in an empty file.
    TableFile(posix::File file, Compression compression);
    TableFile(const TableFile&) = delete;
    TableFile& operator=(const TableFile&) = delete;
    ~TableFile() { close(); }

    void append(const common::Columns& columns, std::span<const std::uint64_t> checksums);
    /// Has HDF5 write out all that it holds, and gives the file back.
    posix::File finish();

    parts::Table read_table();
    void read_payloads(std::uint64_t offset, std::span<char> into);

private:
    template <class Status> Status checked(Status status);
    Id own(hid_t id) { return Id(checked(id)); }
    Id access_list();
    void open_for_reading();
    void close() noexcept;

    hid_t dataset(const char* name);
    hsize_t length(hid_t of);
    Id select(hid_t within, hsize_t start, hsize_t count);
    template <class Value> void extend(const char* name, std::span<const Value> values);
    void extend_offsets(const char* name, std::span<const std::uint64_t> offsets, std::uint64_t& end);
    template <class Value> void read(const char* name, std::vector<Value>& values);

    Channel channel_;
    std::optional<Compression> writing_;
    std::uint64_t id_bytes_ = 0;
    std::uint64_t payload_bytes_ = 0;

    Id driver_;
    Id file_;
    Id unchecked_reads_;
    std::map<std::string_view, Id> datasets_;
};

} // namespace cairn::hdf5
