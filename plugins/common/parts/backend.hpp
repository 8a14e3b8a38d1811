// A whole backend over a Storage: batching, lookups and every extension.
#pragma once

#include "common/batcher.hpp"
#include "common/parts/index.hpp"
#include "common/parts/maintenance.hpp"
#include "common/parts/table.hpp"
#include "common/threads.hpp"

#include <cairn/plugin/kit.hpp>

namespace cairn::parts {

class Backend : public kit::Backend, private common::BatchSink {
public:
    /// The plugin's options must include those of BatchLimits.
    Backend(const OpenContext& context, std::unique_ptr<Storage> storage);

    Result<void> list(const Filter& filter, Payloads payloads, const RecordVisitor& visit) final;
    Result<bool> exists() final;
    Result<void> refresh() final;
    Result<void> verify(const RecordVisitor& on_record, const DamageVisitor& on_damage) final;
    Result<MaintenanceReport> erase(std::span<const Filter> filters, Writers writers) final;
    Result<MaintenanceReport> compact(Writers writers) final;

protected:
    Storage& storage() const { return *storage_; }
    /// Called once the store exists.
    virtual void before_first_event() {}
    /// `repair`, for a storage that can set a part aside.
    MaintenanceReport repair_with(RepairMode mode, const DamageVisitor& on_damage, const SetAside& set_aside);

private:
    class Snapshot;

    void begin_event() final;
    void write_record(const RecordView& record) final;
    void commit_event(Durability durability) final;
    void discard_event() final { batcher_.discard(); }
    void make_durable() final;
    std::unique_ptr<kit::View> open_view() final;

    void append(const common::Batch& batch) final;
    void publish() final;
    void abandon() noexcept final { draft_.reset(); }

    /// Raises IOError in the child of a fork, if the parent had yet to store something.
    void take_over();
    Snapshot snapshot();
    std::optional<std::vector<Part>> list_in_order();
    /// Raises IOError for a store of another version.
    common::Claims read_markers();
    Survey survey();
    Site site();
    /// REQUIRES: the mutex is held.
    std::vector<Part> published_parts();
    void note_sequence(std::uint64_t sequence);
    template <class Change> MaintenanceReport maintain(const char* operation, const Change& change);

    std::unique_ptr<Storage> storage_;
    common::Batcher batcher_;
    OwningProcess writing_process_;
    ProcessLocal<Draft> draft_;
    bool created_ = false;
    std::atomic<std::uint64_t> highest_sequence_ = 0;

    std::mutex mutex_; // Guards what a new Reader sees.
    std::shared_ptr<Listing> listing_;
    common::Batch pending_;
    std::optional<Key> unpublished_; // A listing may find it before its commit has succeeded.
    bool stale_ = true;
};

} // namespace cairn::parts
