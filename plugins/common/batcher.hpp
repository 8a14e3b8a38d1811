// Gathers commits in memory, for stores that cannot afford a file or a request for each.
#pragma once

#include "common/batch.hpp"

#include <cairn/plugin/options.hpp>

#include <chrono>

namespace cairn::common {

/// Where batches go. A *part* is one file, object or fragment: one or more `append` calls, then `publish`.
/// A part holds whole events. It has several batches only where one event outgrew the Batcher's memory.
/// `append` and `publish` fail by throwing, and `abandon` is then called.
class BatchSink {
public:
    virtual ~BatchSink() = default;

    /// Adds to the part under way, or starts one. A sink that works in the background keeps a copy of `batch`.
    virtual void append(const Batch& batch) = 0;
    /// Ends the part. From here on the sink answers for its records, and must let new Readers see them.
    virtual void publish() = 0;
    /// Forgets the part under way, if there is one.
    virtual void abandon() noexcept = 0;
};

struct BatchLimits {
    std::uint64_t bytes = 0;
    std::chrono::milliseconds age{};

    /// `own`, followed by the options that set these limits.
    static std::vector<Option> after(std::vector<Option> own);
    static BatchLimits from(const OpenContext& context);
};

/// Its calls match the writing hooks of kit::Backend, and like them come one at a time. It has no thread, so age is
/// noticed at the next commit. It holds at most the size limit and one record.
///
/// When the sink fails, the call fails and earlier commits stay pending, to be tried again by the next flush.
class Batcher {
public:
    Batcher(BatchLimits limits, BatchSink& sink);

    void add(const RecordView& record);
    void commit(Durability durability);
    void discard() noexcept;
    /// Publishes all that is committed. An event may be under way.
    void flush();

    /// What is committed and not yet published. The owner passes it on to new Readers after each commit, and takes it
    /// back from them in BatchSink::publish, under the same lock that shows them the new part.
    Batch pending() const { return {buffer_, committed_}; }

private:
    void publish(std::size_t rows);
    void drop_front(std::size_t rows);
    bool full() const { return buffer_->columns.bytes() >= limits_.bytes; }

    BatchLimits limits_;
    BatchSink& sink_;
    std::shared_ptr<Batch::Buffer> buffer_;
    std::size_t committed_ = 0;
    bool spilled_ = false; // The sink has the start of the event under way.
    std::chrono::steady_clock::time_point oldest_commit_;
};

} // namespace cairn::common
