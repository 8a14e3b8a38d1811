// Files and folders. Each call retries interruptions and short counts, and raises IOError with the path and the cause.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace cairn::posix {

/// Raises IOError from an errno value: "read /data/x: Input/output error".
[[noreturn]] void fail_with(int code, const char* operation, const std::string& path);

class File {
public:
    /// `flags` are those of open(2).
    static File open(std::string path, int flags);
    /// Empty where there is no such file. Other failures are raised.
    static std::optional<File> open_if_present(std::string path, int flags);

    File(File&& other) noexcept;
    File& operator=(File&& other) noexcept;
    ~File();

    const std::string& path() const { return path_; }
    int descriptor() const { return descriptor_; }
    std::uint64_t size() const;

    /// Fills `into`, short of that only at the end of the file. Returns the count.
    std::size_t read_at(std::uint64_t offset, std::span<char> into) const;
    /// As much of `into` as the page cache has, without waiting. Nothing where the file system cannot tell.
    std::optional<std::size_t> read_cached(std::uint64_t offset, std::span<char> into) const;
    /// Writes `first`, then `second`, in one call where the system allows.
    void write_at(std::uint64_t offset, std::span<const char> first, std::span<const char> second = {}) const;
    void truncate(std::uint64_t size) const;
    /// After a failure the kernel may have dropped the data, and a second call may wrongly succeed: never retry.
    void sync() const;
    /// Replaces any file at `path`. Not durable until the folder is synced.
    void rename_to(std::string path);
    /// Network file systems can report a failed write as late as this.
    void close();

    // Hints, which cannot fail.
    void start_writeback(std::uint64_t offset, std::uint64_t size) const;
    void start_reading(std::uint64_t offset, std::uint64_t size) const;
    void expect_long_reads() const;
    void forget(std::uint64_t offset, std::uint64_t size) const;

private:
    File(std::string path, int descriptor);

    std::string path_;
    int descriptor_;
    std::uint64_t size_limit_; // Writing past `ulimit -f` would raise SIGXFSZ, so it is refused here.
};

/// The names in a folder, or nothing where there is no such folder.
std::optional<std::vector<std::string>> list_folder(const std::string& path);

/// Makes a folder and its parents durable, whether or not they were there. That takes a sync for each.
void make_folders(const std::string& path);

/// Opens a file. If there is none it first makes the folders above it, so a file that is there has durable ones.
File open_or_create(const std::string& path, int flags);

/// Makes durable what was created, renamed or removed in a folder.
void sync_folder(const std::string& path);

/// False if it was already gone.
bool remove_file(const std::string& path);

} // namespace cairn::posix
