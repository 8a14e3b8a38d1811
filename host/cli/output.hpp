// Results go to standard output; errors, notes and progress to standard error.
#pragma once

#include <cairn/record.hpp>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace cairn::cli {

/// These raise IOError when standard output cannot be written. Pass users' text through `printable` first.
void print(std::string_view text);
void print_line(std::string_view text);
void flush_output();

/// One line on standard error, with control bytes escaped.
void warn(std::string_view message);

/// Raises IOError from errno: "write out.bin: No space left on device".
[[noreturn]] void fail_from_errno(std::string_view operation, std::string_view place);

std::string pad_left(std::string_view text, std::size_t width);
std::string pad_right(std::string_view text, std::size_t width);
/// "512 B", "1.5 MiB"
std::string format_size(std::uint64_t bytes);
/// "1 record", "2 records"
std::string count_of(std::uint64_t count, std::string_view noun);
/// "cat-7 step 24 time 2015-12-02T00:00:00Z epoch 1700000000"
std::string format_version(const RecordView& record);
/// A JSON string, with its quotes. A byte that is not UTF-8 becomes U+FFFD, and clears `exact`.
std::string json_string(std::string_view bytes, bool* exact = nullptr);
/// `,"name":value`
template <class Integer> std::string json_field(const std::string& name, Integer value) {
    return ",\"" + name + "\":" + std::to_string(value);
}

/// Counts records, and shows the count once the work proves long, if standard error is a terminal.
class Progress {
public:
    explicit Progress(std::string activity);
    ~Progress();
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;

    void add(std::uint64_t bytes);

    std::uint64_t records() const { return records_; }
    std::uint64_t bytes() const { return bytes_; }
    /// "2 records, 1.5 MiB"
    std::string total() const;

private:
    std::string activity_;
    bool on_terminal_;
    std::chrono::steady_clock::time_point next_update_;
    std::uint64_t records_ = 0;
    std::uint64_t bytes_ = 0;
};

} // namespace cairn::cli
