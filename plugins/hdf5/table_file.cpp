#include "hdf5/table_file.hpp"

#include <algorithm>

namespace cairn::hdf5 {

namespace {

constexpr const char* format_attribute = "cairn_format";
using parts::format_version;

constexpr std::size_t smallest_chunk = 512;
constexpr std::size_t plain_chunk = std::size_t{32} << 10U;
constexpr std::size_t compressed_chunk = std::size_t{64} << 10U;
/// No gzip stream unpacks to more than this many times its size.
constexpr std::uint64_t best_compression = 1100;

template <class Value> hid_t type_of() {
    if constexpr (std::is_same_v<Value, char>) return H5T_NATIVE_UINT8;
    else return std::is_signed_v<Value> ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
}

} // namespace

template <class Status> Status TableFile::checked(Status status) {
    if (status < 0) keep_quiet_at_exit();
    if (!channel_.status) {
        // A read may work the next time. A file that has lost a write never will.
        fail(Failure(writing_ ? channel_.status.error() : std::exchange(channel_.status, {}).error()));
    }
    if (status >= 0) return status;
    const std::string where_and_why = printable(channel_.file.path()) + ": " + last_error();
    fail(writing_ ? io_error("write " + where_and_why) : corrupted("read " + where_and_why));
}

Id TableFile::access_list() {
    driver_ = own(register_driver());
    Id access = own(H5Pcreate(H5P_FILE_ACCESS));
    checked(use_channel(*access, *driver_, channel_));
    // The oldest format that has a checksum on every piece of metadata.
    checked(H5Pset_libver_bounds(*access, H5F_LIBVER_V110, writing_ ? H5F_LIBVER_V110 : H5F_LIBVER_LATEST));
    checked(H5Pset_cache(*access, 0, 7, 2 * compressed_chunk, 1));
    return access;
}

TableFile::TableFile(posix::File file) : channel_{std::move(file)} {}

TableFile::TableFile(posix::File file, Compression compression) : TableFile(std::move(file)) {
    const Session session;
    writing_ = compression;
    const Id access = access_list();
    file_ = Id(H5Fcreate(channel_.file.path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *access));
    checked(*file_);
    const Id scalar = own(H5Screate(H5S_SCALAR));
    const Id format = own(H5Acreate2(*file_, format_attribute, H5T_NATIVE_INT64, *scalar, H5P_DEFAULT, H5P_DEFAULT));
    checked(H5Awrite(*format, H5T_NATIVE_INT64, &format_version));
}

void TableFile::open_for_reading() {
    if (channel_.open) return;
    close();
    try {
        const Id access = access_list();
        file_ = own(H5Fopen(channel_.file.path().c_str(), H5F_ACC_RDONLY, *access));
        const Id format = own(H5Aopen(*file_, format_attribute, H5P_DEFAULT));
        const bool single = H5Sget_simple_extent_npoints(*own(H5Aget_space(*format))) == 1;
        std::int64_t version = 0;
        if (single) checked(H5Aread(*format, H5T_NATIVE_INT64, &version));
        if (version != format_version) {
            fail(io_error("read " + printable(channel_.file.path()) + ": it has format " + std::to_string(version) +
                          ", and this cairn reads format " + std::to_string(format_version)));
        }
        // A payload has its own checksum, which confines damage to its record. HDF5's would fail the whole chunk.
        unchecked_reads_ = own(H5Pcreate(H5P_DATASET_XFER));
        checked(H5Pset_edc_check(*unchecked_reads_, H5Z_DISABLE_EDC));
    } catch (...) {
        close();
        throw;
    }
}

void TableFile::close() noexcept {
    if (*driver_ < 0) return;
    const Session session;
    if (*file_ >= 0 && !channel_.open) {
        // The engine has closed the library, and these numbers may by now name its own objects.
        for (auto& [name, id] : datasets_) id.release();
        for (Id* id : {&unchecked_reads_, &file_, &driver_}) id->release();
    }
    datasets_.clear();
    for (Id* id : {&unchecked_reads_, &file_, &driver_}) *id = {};
}

posix::File TableFile::finish() {
    const Session session;
    if (channel_.open) checked(H5Fflush(*file_, H5F_SCOPE_LOCAL));
    close();
    checked(0);
    return std::move(channel_.file);
}

hid_t TableFile::dataset(const char* name) {
    Id& id = datasets_[name];
    if (*id < 0) id = own(H5Dopen2(*file_, name, H5P_DEFAULT));
    return *id;
}

hsize_t TableFile::length(hid_t of) {
    const Id space = own(H5Dget_space(of));
    return checked(H5Sget_simple_extent_npoints(*space));
}

Id TableFile::select(hid_t within, hsize_t start, hsize_t count) {
    Id space = own(H5Dget_space(within));
    if (H5Sget_simple_extent_ndims(*space) != 1) checked(-1);
    checked(H5Sselect_hyperslab(*space, H5S_SELECT_SET, &start, nullptr, &count, nullptr));
    return space;
}

template <class Value> void TableFile::extend(const char* name, std::span<const Value> values) {
    if (!datasets_.contains(name)) {
        const bool gzip = writing_ == Compression::gzip;
        // A chunk is stored whole, so a small file gets small ones.
        const hsize_t chunk =
            std::clamp(values.size_bytes(), smallest_chunk, gzip ? compressed_chunk : plain_chunk) / sizeof(Value);
        const Id creation = own(H5Pcreate(H5P_DATASET_CREATE));
        checked(H5Pset_chunk(*creation, 1, &chunk));
        checked(H5Pset_obj_track_times(*creation, false));
        if (gzip && sizeof(Value) > 1) checked(H5Pset_shuffle(*creation));
        if (gzip) checked(H5Pset_deflate(*creation, 1));
        checked(H5Pset_fletcher32(*creation));
        const hsize_t none = 0;
        const hsize_t unlimited = H5S_UNLIMITED;
        const Id space = own(H5Screate_simple(1, &none, &unlimited));
        datasets_[name] = Id(H5Dcreate2(*file_, name, type_of<Value>(), *space, H5P_DEFAULT, *creation, H5P_DEFAULT));
        checked(*datasets_[name]);
    }
    const hid_t target = dataset(name);
    const hsize_t start = length(target);
    const hsize_t end = start + values.size();
    checked(H5Dset_extent(target, &end));
    // HDF5 plans a call chunk by chunk before it writes, so a very large one would cost much memory.
    constexpr std::size_t piece = 256 * compressed_chunk;
    for (std::size_t done = 0; done < values.size(); done += piece) {
        const hsize_t count = std::min(piece, values.size() - done);
        const Id in_memory = own(H5Screate_simple(1, &count, nullptr));
        const Id in_file = select(target, start + done, count);
        checked(H5Dwrite(target, type_of<Value>(), *in_memory, *in_file, H5P_DEFAULT, &values[done]));
    }
}

void TableFile::extend_offsets(const char* name, std::span<const std::uint64_t> offsets, std::uint64_t& end) {
    // After the first batch, the leading offset is already there as the last of the one before.
    std::vector<std::uint64_t> shifted(offsets.begin() + (datasets_.contains(name) ? 1 : 0), offsets.end());
    for (std::uint64_t& offset : shifted) offset += end;
    extend<std::uint64_t>(name, shifted);
    end = shifted.back();
}

void TableFile::append(const common::Columns& columns, std::span<const std::uint64_t> checksums) {
    const Session session;
    if (!channel_.open) fail(io_error("write " + printable(channel_.file.path()) + ": the HDF5 library was closed"));
    const std::size_t rows = checksums.size();
    extend("step", std::span(columns.steps).first(rows));
    extend("time", std::span(columns.times).first(rows));
    extend("epoch", std::span(columns.epochs).first(rows));
    extend("checksum", checksums);
    extend_offsets("id_offset", std::span(columns.id_offsets).first(rows + 1), id_bytes_);
    extend_offsets("payload_offset", std::span(columns.payload_offsets).first(rows + 1), payload_bytes_);
    extend("id", std::span(columns.ids).first(columns.id_offsets[rows]));
    extend("payload", std::span(columns.payloads).first(columns.payload_offsets[rows]));
}

template <class Value> void TableFile::read(const char* name, std::vector<Value>& values) {
    const Id source = own(H5Dopen2(*file_, name, H5P_DEFAULT));
    const hsize_t count = length(*source);
    if (count / best_compression > channel_.file.size()) {
        fail(corrupted("read " + printable(channel_.file.path()) + ": " + quote(name) + " is longer than its file"));
    }
    values.resize(count);
    if (count > 0) checked(H5Dread(*source, type_of<Value>(), H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
}

parts::Table TableFile::read_table() {
    const Session session;
    open_for_reading();
    parts::Table table;
    read("step", table.columns.steps);
    read("time", table.columns.times);
    read("epoch", table.columns.epochs);
    read("checksum", table.checksums);
    read("id_offset", table.columns.id_offsets);
    read("payload_offset", table.columns.payload_offsets);
    read("id", table.columns.ids);
    return table;
}

void TableFile::read_payloads(std::uint64_t offset, std::span<char> into) {
    const Session session;
    open_for_reading();
    const hid_t source = dataset("payload");
    const hsize_t count = into.size();
    const Id in_memory = own(H5Screate_simple(1, &count, nullptr));
    const Id in_file = select(source, offset, count);
    checked(H5Dread(source, type_of<char>(), *in_memory, *in_file, *unchecked_reads_, into.data()));
}

} // namespace cairn::hdf5
