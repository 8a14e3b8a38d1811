#include "output.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

namespace cairn::cli {
namespace {

using namespace std::chrono_literals;

bool progress_is_shown = false;

void clear_progress() {
    if (std::exchange(progress_is_shown, false)) std::fputs("\r\033[K", stderr);
}

template <class... Values> std::string format_short(const char* format, Values... values) {
    std::array<char, 32> text{};
    std::snprintf(text.data(), text.size(), format, values...);
    return text.data();
}

} // namespace

void fail_from_errno(std::string_view operation, std::string_view place) {
    const std::string cause = std::generic_category().message(errno);
    fail(io_error(std::string(operation) + " " + printable(place) + ": " + cause));
}

void print(std::string_view text) {
    static const bool shares_terminal = isatty(STDOUT_FILENO) != 0;
    if (shares_terminal) clear_progress();
    if (text.empty()) return;
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) fail_from_errno("write", "standard output");
}

void print_line(std::string_view text) {
    print(text);
    print("\n");
}

void flush_output() {
    if (std::fflush(stdout) != 0) fail_from_errno("write", "standard output");
}

void warn(std::string_view message) {
    clear_progress();
    // Keeps the two streams in order in a shared log.
    const auto flushed = guarded(flush_output);
    if (!flushed && flushed.error().message != message) warn(flushed.error().message);
    std::fprintf(stderr, "cairn: %s\n", printable(message).c_str());
}

std::string pad_left(std::string_view text, std::size_t width) {
    return std::string(width - std::min(width, text.size()), ' ').append(text);
}

std::string pad_right(std::string_view text, std::size_t width) {
    return std::string(text).append(width - std::min(width, text.size()), ' ');
}

std::string format_size(std::uint64_t bytes) {
    constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < 1024) return std::to_string(bytes) + " B";
    double value = static_cast<double>(bytes) / 1024;
    std::size_t unit = 0;
    for (; value >= 1024; ++unit) value /= 1024;
    return format_short("%.1f %s", value, units.at(unit));
}

std::string count_of(std::uint64_t count, std::string_view noun) {
    return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

std::string format_version(const RecordView& record) {
    return printable(record.id) + " step " + std::to_string(record.time_step) + " time " +
           format_timestamp(record.simulation_timestamp) + " epoch " + std::to_string(record.checkpoint_epoch);
}

std::string json_string(std::string_view bytes, bool* exact) {
    const auto byte = [&](std::size_t at) { return at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : 0U; };
    std::string text = "\"";
    while (!bytes.empty()) {
        std::size_t length = detail::printable_length(bytes);
        if (length > 0) {
            if (byte(0) == '"' || byte(0) == '\\') text += '\\';
            text += bytes.substr(0, length);
        } else {
            // A control character of one or two bytes, or else a stray byte.
            length = byte(0) == 0xc2 && (byte(1) & 0xe0U) == 0x80 ? 2 : 1;
            const bool stray = length == 1 && byte(0) >= 0x80;
            if (stray && exact) *exact = false;
            text += format_short("\\u%04x", stray ? 0xfffdU : byte(length - 1));
        }
        bytes.remove_prefix(length);
    }
    return text += '"';
}

Progress::Progress(std::string activity)
    : activity_(std::move(activity)), on_terminal_(isatty(STDERR_FILENO) != 0),
      next_update_(std::chrono::steady_clock::now() + 500ms) {}

Progress::~Progress() {
    clear_progress();
}

void Progress::add(std::uint64_t bytes) {
    ++records_;
    bytes_ += bytes;
    if (!on_terminal_) return;
    const auto now = std::chrono::steady_clock::now();
    if (now < next_update_) return;
    next_update_ = now + 200ms;
    std::fprintf(stderr, "\r%s: %s\033[K", activity_.c_str(), total().c_str());
    progress_is_shown = true;
}

std::string Progress::total() const {
    return count_of(records_, "record") + ", " + format_size(bytes_);
}

} // namespace cairn::cli
