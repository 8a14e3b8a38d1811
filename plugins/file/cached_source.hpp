// Restoring small records out of order costs a system call each, and the call costs more than the record. Where such
// reads are dense, this keeps their part of the file in memory.
#pragma once

#include "common/big_vector.hpp"
#include "common/segment/volume.hpp"
#include "common/task.hpp"

#include <atomic>

namespace cairn::file {

/// Shared by the sources of one store. Nothing is cached unless all that the scattered reads range over would fit.
struct CacheBudget {
    CacheBudget(std::uint64_t bytes, bool has_helper) : limit(bytes), helped(has_helper) {}

    const std::uint64_t limit;
    const bool helped;
    std::atomic<std::uint64_t> touched = 0;
};

/// REQUIRES: the bytes of `source` never change.
class CachedSource final : public segment::Source {
public:
    CachedSource(std::shared_ptr<Source> source, std::shared_ptr<CacheBudget> budget);
    ~CachedSource() override;
    CachedSource(const CachedSource&) = delete;
    CachedSource& operator=(const CachedSource&) = delete;

    std::string location() const override { return source_->location(); }
    std::uint64_t size() override { return source_->size(); }
    std::size_t read(std::uint64_t offset, std::span<char> into) override;
    void expect(std::uint64_t offset, std::uint64_t size) override { source_->expect(offset, size); }

private:
    struct Region {
        std::atomic<unsigned> reads = 0;
        std::atomic<bool> ready = false;
        BigVector<char> bytes;
        std::unique_ptr<Task> load;
    };

    bool is_busy();
    void count_read(Region& region, std::uint64_t offset);

    std::shared_ptr<Source> source_;
    std::shared_ptr<CacheBudget> budget_;
    std::atomic<std::uint64_t> early_reads_ = 0;
    std::atomic<bool> busy_ = false;
    std::vector<Region> regions_;
};

} // namespace cairn::file
