#include "common/batcher.hpp"

namespace cairn::common {

std::vector<Option> BatchLimits::after(std::vector<Option> own) {
    own.push_back({.name = "batch_size",
                   .type = OptionType::size,
                   .help = "Relaxed commits wait in memory until they fill this much",
                   .default_value = "64MiB"});
    own.push_back({.name = "batch_age",
                   .type = OptionType::duration,
                   .help = "A commit also stores those that wait, once the oldest has waited this long",
                   .default_value = "30s"});
    return own;
}

BatchLimits BatchLimits::from(const OpenContext& context) {
    return {context.size("batch_size"), context.duration("batch_age")};
}

Batcher::Batcher(BatchLimits limits, BatchSink& sink)
    : limits_(limits), sink_(sink), buffer_(std::make_shared<Batch::Buffer>()) {}

void Batcher::add(const RecordView& record) {
    // Earlier commits go first, in a part of their own, since this event may yet be discarded.
    if (full()) flush();
    if (const std::size_t rows = buffer_->columns.size(); full() && rows > 0) {
        spilled_ = true;
        sink_.append({buffer_, rows});
        drop_front(rows);
    }
    const std::lock_guard lock(buffer_->mutex);
    buffer_->columns.add(record);
}

void Batcher::commit(Durability durability) {
    const auto now = std::chrono::steady_clock::now();
    if (committed_ == 0) oldest_commit_ = now;
    const std::size_t rows = buffer_->columns.size();
    const bool old = std::chrono::duration_cast<std::chrono::milliseconds>(now - oldest_commit_) >= limits_.age;
    if (durability == Durability::strict || spilled_ || full() || old) publish(rows);
    else committed_ = rows;
}

void Batcher::discard() noexcept {
    if (std::exchange(spilled_, false)) sink_.abandon();
    if (committed_ == buffer_->columns.size()) return;
    const std::lock_guard lock(buffer_->mutex);
    buffer_->columns.truncate(committed_);
    if (buffer_->index) buffer_->index->truncate(static_cast<VersionIndex::Entry>(committed_));
}

void Batcher::flush() {
    if (committed_ > 0) publish(committed_);
}

void Batcher::publish(std::size_t rows) {
    if (rows == 0) return;
    try {
        sink_.append({buffer_, rows});
        sink_.publish();
    } catch (...) {
        spilled_ = false;
        sink_.abandon();
        throw;
    }
    spilled_ = false;
    drop_front(rows);
}

void Batcher::drop_front(std::size_t rows) {
    const Columns& columns = buffer_->columns;
    Columns rest;
    for (std::size_t row = rows; row < columns.size(); ++row) rest.add(columns.record(row));

    // Memory that nobody else reads is used again, which spares a page fault for every 4 KiB.
    const bool reusable = buffer_.use_count() == 1 && columns.payloads.capacity() / 4 <= limits_.bytes;
    if (!reusable) buffer_ = std::make_shared<Batch::Buffer>();
    const std::lock_guard lock(buffer_->mutex);
    committed_ = 0;
    buffer_->index.reset();
    if (reusable) {
        buffer_->columns.truncate(0);
        for (std::size_t row = 0; row < rest.size(); ++row) buffer_->columns.add(rest.record(row));
    } else {
        buffer_->columns = std::move(rest);
    }
}

} // namespace cairn::common
