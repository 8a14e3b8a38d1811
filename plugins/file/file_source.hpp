// Reading a segment file, and fetching ahead when it is not in the page cache.
#pragma once

#include "common/posix.hpp"
#include "common/segment/volume.hpp"

#include <atomic>
#include <map>
#include <mutex>

namespace cairn::file {

class FileSource final : public segment::Source {
public:
    explicit FileSource(posix::File file) : file_(std::move(file)) {}

    std::string location() const override;
    std::uint64_t size() override { return file_.size(); }
    std::size_t read(std::uint64_t offset, std::span<char> into) override;
    void expect(std::uint64_t offset, std::uint64_t size) override;

private:
    void note_miss(std::uint64_t offset);
    std::size_t poll(std::uint64_t offset, std::span<char> into);

    posix::File file_;
    std::atomic<unsigned> vain_polls_ = 0; // In a row.
    std::atomic<bool> can_probe_cache_ = true;
    std::atomic<bool> cold_ = false;
    std::atomic<std::uint64_t> expected_end_ = 0;
    std::mutex mutex_;
    std::map<std::uint64_t, unsigned> misses_by_region_;
};

} // namespace cairn::file
