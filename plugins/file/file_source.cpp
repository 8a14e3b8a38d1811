#include "file/file_source.hpp"

#include <cairn/text.hpp>

namespace cairn::file {

namespace {

// Once scattered reads have waited on a region for about as long as fetching all of it takes, it is fetched.
constexpr std::uint64_t region_size = 8 << 20;
constexpr unsigned misses_per_region = 32;
constexpr std::uint64_t largest_scattered_read = 64 << 10;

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
        if (count) note_miss(offset, into.size());
        else can_probe_cache_ = false;
        cold_ = true;
    }
    return cached + file_.read_at(offset + cached, into.subspan(cached));
}

void FileSource::expect(std::uint64_t offset, std::uint64_t size) {
    if (!cold_.load(std::memory_order_relaxed)) return;
    // Over a long stretch the kernel's own read-ahead is faster, since it alone uses large pages.
    if (expected_end_.exchange(offset + size) == offset || size > region_size) file_.expect_long_reads();
    else file_.start_reading(offset, size);
}

void FileSource::note_miss(std::uint64_t offset, std::uint64_t size) {
    if (size > largest_scattered_read) return;
    const std::uint64_t region = offset / region_size;
    const std::lock_guard lock(mutex_);
    if (++misses_by_region_[region] == misses_per_region) file_.start_reading(region * region_size, region_size);
}

} // namespace cairn::file
