#include "payload_files.hpp"

#include "command.hpp"
#include "output.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

namespace cairn::cli {
namespace {

namespace fs = std::filesystem;

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

Stream open_stream(const std::string& file, const char* mode, std::string_view operation, std::string_view shown) {
    Stream stream(std::fopen(file.c_str(), mode), std::fclose);
    if (!stream) fail_from_errno(operation, shown);
    return stream;
}

void write_and_close(Stream stream, std::span<const char> bytes, const std::string& shown) {
    const bool written = bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), stream.get()) == bytes.size();
    if (!written || std::fclose(stream.release()) != 0) fail_from_errno("write", shown);
}

void replace_file(const std::string& file, const fs::file_status& old, std::span<const char> bytes) {
    if (fs::exists(old) && access(file.c_str(), W_OK) != 0) fail_from_errno("write", file);
    const std::string temporary = fs::path(file).replace_filename(".cairn-get-" + std::to_string(getpid()));
    Stream stream = open_stream(temporary, "wbx", "write", file);
    const auto replaced = guarded([&] {
        if (fs::exists(old)) fs::permissions(temporary, old.permissions());
        write_and_close(std::move(stream), bytes, file);
        if (std::rename(temporary.c_str(), file.c_str()) != 0) fail_from_errno("write", file);
    });
    if (!replaced) std::remove(temporary.c_str());
    replaced.value();
}

bool is_plain_text(std::string_view text) {
    while (!text.empty()) {
        const std::size_t length = text.front() == '\n' || text.front() == '\t' ? 1 : detail::printable_length(text);
        if (length == 0) return false;
        text.remove_prefix(length);
    }
    return true;
}

} // namespace

InputPayload::InputPayload(const std::string& file, std::uint64_t limit) {
    const std::string shown = file == "-" ? "standard input" : file;
    const Stream stream =
        file == "-" ? Stream(stdin, [](std::FILE*) { return 0; }) : open_stream(file, "rb", "read", file);
    const auto check_size = [&](std::uint64_t size) {
        if (size <= limit) return;
        fail(io_error("read " + printable(shown) + ": it is larger than this backend's limit of " +
                      count_of(limit, "byte")));
    };

    if (isatty(fileno(stream.get())) != 0) warn("reading the payload from the terminal; end it with Ctrl-D");
    struct stat status {};
    if (fstat(fileno(stream.get()), &status) == 0 && S_ISREG(status.st_mode)) {
        check_size(status.st_size);
        reserve(status.st_size + 1); // The extra byte lets the first read meet the end.
    }
    while (std::feof(stream.get()) == 0) {
        if (size_ == capacity_) reserve(std::max<std::size_t>(capacity_ + capacity_ / 4, 1U << 20U));
        size_ += std::fread(data_.get() + size_, 1, capacity_ - size_, stream.get());
        if (std::ferror(stream.get()) != 0) fail_from_errno("read", shown);
        check_size(size_);
    }
}

void InputPayload::reserve(std::size_t capacity) {
    char* const old = data_.release();
    void* const grown = std::realloc(old, capacity);
    data_.reset(grown ? static_cast<char*>(grown) : old);
    if (!grown) fail(io_error("there is not enough memory for a payload of " + format_size(capacity)));
    capacity_ = capacity;
}

void write_payload(const std::string& file, std::span<const char> bytes) {
    if (file == "-") {
        const std::string_view text(bytes.data(), bytes.size());
        if (isatty(STDOUT_FILENO) != 0 && !is_plain_text(text)) {
            throw UsageError("the payload is " + format_size(text.size()) +
                             " of binary data, which could upset the terminal; add -o FILE, or use a pipe");
        }
        print(text);
        return;
    }
    std::error_code unknown;
    const fs::file_status old = fs::symlink_status(file, unknown);
    // A rename would replace a link, a pipe or a device instead of writing to it.
    if (fs::is_regular_file(old) || !fs::exists(old)) replace_file(file, old, bytes);
    else write_and_close(open_stream(file, "wb", "write", file), bytes, file);
}

} // namespace cairn::cli
