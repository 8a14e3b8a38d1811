// A payload as a file of the user's. The name "-" is standard input or output. Failures raise IOError.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>

namespace cairn::cli {

/// All of a file or a pipe, held once: `realloc` moves a large block's pages, where a vector would copy them.
class InputPayload {
public:
    /// Refuses more than `limit` bytes as soon as it can tell.
    InputPayload(const std::string& file, std::uint64_t limit);

    std::span<const char> bytes() const { return {data_.get(), size_}; }

private:
    struct Free {
        void operator()(char* data) const { std::free(data); }
    };

    void reserve(std::size_t capacity);

    std::unique_ptr<char, Free> data_;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

/// A plain file is replaced only once all of `bytes` are written, so a failure leaves what was there.
void write_payload(const std::string& file, std::span<const char> bytes);

} // namespace cairn::cli
