#include "file/file_source.hpp"

#include <cairn/text.hpp>

#include <chrono>

namespace cairn::file {

namespace {

// Once scattered reads have waited on a region for about as long as fetching all of it takes, it is fetched.
constexpr std::uint64_t region_size = 8 << 20;
constexpr unsigned misses_per_region = 32;
constexpr std::uint64_t largest_scattered_read = 64 << 10;
constexpr std::chrono::microseconds longest_poll{150};
constexpr unsigned most_vain_polls = 8;

} // namespace

std::string FileSource::location() const {
    return printable(file_.path());
}

std::size_t FileSource::read(std::uint64_t offset, std::span<char> into) {
    std::size_t cached = 0;
    if (can_probe_cache_.load(std::memory_order_relaxed)) {
        const std::optional<std::size_t> count = file_.read_cached(offset, into);
        if (count == into.size()) return into.size();
        cached = count.value_or(0);
        if (!count) can_probe_cache_ = false;
        cold_ = true;
        if (count && into.size() <= largest_scattered_read) {
            note_miss(offset);
            cached += poll(offset + cached, into.subspan(cached));
        }
    }
    return cached + file_.read_at(offset + cached, into.subspan(cached));
}

void FileSource::expect(std::uint64_t offset, std::uint64_t size) {
    if (!cold_.load(std::memory_order_relaxed)) return;
    // Over a long stretch the kernel's own read-ahead is faster, since it alone uses large pages.
    if (expected_end_.exchange(offset + size) == offset || size > region_size) file_.expect_long_reads();
    else file_.start_reading(offset, size);
}

/// The probe has started the read. A fast disk answers in little more time than it takes to sleep and be woken.
std::size_t FileSource::poll(std::uint64_t offset, std::span<char> into) {
    if (vain_polls_ >= most_vain_polls) return 0;
    const auto deadline = std::chrono::steady_clock::now() + longest_poll;
    std::size_t filled = 0;
    while (filled < into.size() && std::chrono::steady_clock::now() < deadline) {
        filled += file_.read_cached(offset + filled, into.subspan(filled)).value_or(0);
    }
    vain_polls_ = filled < into.size() ? vain_polls_ + 1 : 0;
    return filled;
}

void FileSource::note_miss(std::uint64_t offset) {
    const std::uint64_t region = offset / region_size;
    const std::lock_guard lock(mutex_);
    if (++misses_by_region_[region] == misses_per_region) file_.start_reading(region * region_size, region_size);
}

} // namespace cairn::file
