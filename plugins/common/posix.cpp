#include "common/posix.hpp"

#include <cairn/result.hpp>
#include <cairn/text.hpp>

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>

namespace cairn::posix {

namespace {

template <class Call> auto uninterrupted(const Call& call) {
    auto result = call();
    while (result < 0 && errno == EINTR) result = call();
    return result;
}

template <class Call> auto checked(const char* operation, const std::string& path, const Call& call) {
    const auto result = uninterrupted(call);
    if (result < 0) fail_with(errno, operation, path);
    return result;
}

std::uint64_t file_size_limit() {
    rlimit limit{};
    return ::getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

bool could_have_made(const std::string& folder, const std::string& parent) {
    struct stat inner {};
    struct stat outer {};
    return ::access(parent.c_str(), R_OK | W_OK) == 0 && ::stat(folder.c_str(), &inner) == 0 &&
           ::stat(parent.c_str(), &outer) == 0 && inner.st_dev == outer.st_dev;
}

iovec as_iovec(std::span<const char> bytes) {
    return {const_cast<char*>(bytes.data()), bytes.size()};
}

} // namespace

void fail_with(int code, const char* operation, const std::string& path) {
    fail(io_error(operation + (" " + printable(path)) + ": " + std::generic_category().message(code)));
}

File::File(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor), size_limit_(0) {}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)), size_limit_(other.size_limit_) {
}

File& File::operator=(File&& other) noexcept {
    std::swap(path_, other.path_);
    std::swap(descriptor_, other.descriptor_);
    std::swap(size_limit_, other.size_limit_);
    return *this;
}

File::~File() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

std::optional<File> File::open_if_present(std::string path, int flags) {
    // O_NONBLOCK means nothing to a regular file, and keeps a stray pipe from hanging the open.
    const int descriptor = uninterrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666); });
    if (descriptor < 0 && errno == ENOENT) return std::nullopt;
    if (descriptor < 0) fail_with(errno, "open", path);
    File file(std::move(path), descriptor);
    if ((flags & O_ACCMODE) != O_RDONLY) file.size_limit_ = file_size_limit();
    return file;
}

File File::open(std::string path, int flags) {
    std::optional<File> file = open_if_present(path, flags);
    if (!file) fail_with(ENOENT, "open", path);
    return std::move(*file);
}

std::uint64_t File::size() const {
    struct stat status {};
    checked("measure", path_, [&] { return ::fstat(descriptor_, &status); });
    return static_cast<std::uint64_t>(status.st_size);
}

std::size_t File::read_at(std::uint64_t offset, std::span<char> into) const {
    std::size_t filled = 0;
    while (filled < into.size()) {
        const ssize_t count = checked("read", path_, [&] {
            return ::pread(descriptor_, into.data() + filled, into.size() - filled,
                           static_cast<off_t>(offset + filled));
        });
        if (count == 0) break;
        filled += static_cast<std::size_t>(count);
    }
    return filled;
}

std::optional<std::size_t> File::read_cached(std::uint64_t offset, std::span<char> into) const {
    const iovec part = as_iovec(into);
    const ssize_t count = ::preadv2(descriptor_, &part, 1, static_cast<off_t>(offset), RWF_NOWAIT);
    if (count < 0 && errno != EAGAIN) return std::nullopt;
    return static_cast<std::size_t>(std::max<ssize_t>(count, 0));
}

void File::write_at(std::uint64_t offset, std::span<const char> first, std::span<const char> second) const {
    if (offset + first.size() + second.size() > size_limit_) fail_with(EFBIG, "write", path_);
    while (!first.empty() || !second.empty()) {
        const auto count = static_cast<std::size_t>(checked("write", path_, [&] {
            if (second.empty()) return ::pwrite(descriptor_, first.data(), first.size(), static_cast<off_t>(offset));
            const std::array parts{as_iovec(first), as_iovec(second)};
            return ::pwritev(descriptor_, parts.data(), 2, static_cast<off_t>(offset));
        }));
        if (count == 0) fail_with(ENOSPC, "write", path_);
        offset += count;
        if (count < first.size()) first = first.subspan(count);
        else first = std::exchange(second, {}).subspan(count - first.size());
    }
}

void File::truncate(std::uint64_t size) const {
    checked("truncate", path_, [&] { return ::ftruncate(descriptor_, static_cast<off_t>(size)); });
}

void File::sync() const {
    checked("sync", path_, [&] { return ::fdatasync(descriptor_); });
}

void File::rename_to(std::string path) {
    checked("rename", path_, [&] { return std::rename(path_.c_str(), path.c_str()); });
    path_ = std::move(path);
}

void File::close() {
    // Linux frees the descriptor even when interrupted.
    if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail_with(errno, "close", path_);
}

void File::start_writeback(std::uint64_t offset, std::uint64_t size) const {
    // With no WAIT flag this leaves any error for the next sync to report.
    ::sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size), SYNC_FILE_RANGE_WRITE);
}

void File::start_reading(std::uint64_t offset, std::uint64_t size) const {
    // The kernel cuts each hint down to the device's read-ahead window.
    constexpr std::uint64_t stride = 512 << 10;
    for (std::uint64_t done = 0; done < size; done += stride) {
        ::posix_fadvise(descriptor_, static_cast<off_t>(offset + done),
                        static_cast<off_t>(std::min(stride, size - done)), POSIX_FADV_WILLNEED);
    }
}

void File::expect_long_reads() const {
    ::posix_fadvise(descriptor_, 0, 0, POSIX_FADV_SEQUENTIAL);
}

void File::forget(std::uint64_t offset, std::uint64_t size) const {
    ::posix_fadvise(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size), POSIX_FADV_DONTNEED);
}

std::optional<std::vector<std::string>> list_folder(const std::string& path) {
    std::unique_ptr<DIR, int (*)(DIR*)> folder(nullptr, ::closedir);
    uninterrupted([&] {
        folder.reset(::opendir(path.c_str()));
        return folder ? 0 : -1;
    });
    if (!folder && errno == ENOENT) {
        // A link to a volume that is not mounted is a failure, not a first run.
        std::error_code ignored;
        for (std::filesystem::path part = path; part.has_relative_path() && !std::filesystem::exists(part, ignored);
             part = part.parent_path()) {
            if (std::filesystem::is_symlink(part, ignored)) fail_with(ENOENT, "follow", part.string());
        }
        return std::nullopt;
    }
    if (!folder) fail_with(errno, "list", path);

    std::vector<std::string> names;
    while (true) {
        errno = 0;
        const dirent* entry = ::readdir(folder.get());
        if (!entry && errno != 0) fail_with(errno, "list", path);
        if (!entry) return names;
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") names.emplace_back(name);
    }
}

void make_folders(const std::string& path) {
    std::error_code ignored;
    const std::string parent = std::filesystem::absolute(path).parent_path().string();
    if (parent == path) return;
    const bool is_there = std::filesystem::is_directory(path, ignored);
    // One that is there may have been made by a process that died, or failed, before it synced the parent.
    if (is_there && !could_have_made(path, parent)) return;
    make_folders(parent);
    if (!is_there && uninterrupted([&] { return ::mkdir(path.c_str(), 0777); }) != 0 && errno != EEXIST) {
        fail_with(errno, "create", path);
    }
    sync_folder(parent);
}

File open_or_create(const std::string& path, int flags) {
    if (std::optional<File> file = File::open_if_present(path, flags)) return std::move(*file);
    make_folders(std::filesystem::absolute(path).parent_path().string());
    return File::open(path, flags | O_CREAT);
}

void sync_folder(const std::string& path) {
    const File folder = File::open(path, O_RDONLY | O_DIRECTORY);
    // EINVAL comes from file systems whose folders have nothing to sync.
    if (uninterrupted([&] { return ::fsync(folder.descriptor()); }) != 0 && errno != EINVAL) {
        fail_with(errno, "sync", path);
    }
}

bool remove_file(const std::string& path) {
    if (uninterrupted([&] { return ::unlink(path.c_str()); }) == 0) return true;
    if (errno != ENOENT) fail_with(errno, "remove", path);
    return false;
}

} // namespace cairn::posix
