// A backend over the segments of a Volume: all but the writing, which differs between a folder and a bucket.
#pragma once

#include "common/segment/cursor.hpp"
#include "common/segment/maintenance.hpp"

#include <cairn/plugin.hpp>

namespace cairn::segment {

class SegmentBackend : public kit::Backend {
public:
    Result<void> list(const Filter& filter, Payloads payloads, const RecordVisitor& visit) override;
    Result<bool> exists() override;
    Result<void> refresh() override;
    Result<void> verify(const RecordVisitor& on_record, const DamageVisitor& on_damage) override;
    Result<MaintenanceReport> erase(std::span<const Filter> filters, Writers writers) override;
    Result<MaintenanceReport> compact(Writers writers) override;
    Result<MaintenanceReport> repair(Writers writers, RepairMode mode, const DamageVisitor& on_damage) override;

protected:
    SegmentBackend(const OpenContext& context, std::unique_ptr<Volume> volume, const Settings& settings);

    std::unique_ptr<kit::View> open_view() override;

    // All below is called with the writing hooks locked out, or from inside one.

    /// The commits of this backend that are not yet in an adopted segment.
    virtual std::vector<SharedSegment> own_segments() = 0;
    /// Whether this backend is still writing that file, so that a listing must pass over it.
    virtual bool is_own(const SegmentName& name) const = 0;
    /// Seals and adopts what it can of those, so that erase, compact and repair reach them.
    virtual void seal_own() = 0;

    /// Tells new Readers to ask `own_segments` again.
    void note_commit() { stale_.store(true, std::memory_order_release); }
    /// Adds a finished segment of this backend's to what new Readers see.
    void adopt(SharedSegment segment);
    /// Frees the files and buffers that reading has left open. Readers open them again as needed.
    void release_readings();
    /// Does that, and makes the next Reader list the store again.
    void forget_listing();
    /// Lists the store, so that `next_name` comes after all that is in it. Raises IOError if it is foreign.
    void survey_for_writing() { list_segments(); }
    /// A temporary name that is later in the write order than all that this backend has seen.
    SegmentName next_name();
    /// Whether a listing has since shown a segment that `name` would not come after.
    bool is_outranked(const SegmentName& name) const { return highest_listed_ >= name.origin.generation; }

    Volume& volume() const { return *volume_; }
    SourceCache& sources() { return sources_; }
    const Settings& settings() const { return settings_; }

private:
    class SegmentView;

    std::shared_ptr<const Catalog> catalog();
    std::optional<std::vector<SegmentName>> list_segments();
    bool try_relist();
    void relist();
    std::vector<SharedSegment> known_segments() const;
    template <class Operation> Result<MaintenanceReport> maintain(Writers writers, const Operation& operation);
    template <class Operation>
    Result<MaintenanceReport> change(const char* name, Writers writers, const Operation& operation);

    std::unique_ptr<Volume> volume_;
    Settings settings_;
    SourceCache sources_;
    CursorPool cursors_;

    bool listed_ = false;
    std::unordered_map<std::uint64_t, SharedSegment> known_; // By seed.
    std::vector<SegmentName> leftovers_;
    common::Claims claims_;
    std::uint64_t highest_listed_ = 0;
    std::uint64_t last_generation_ = 0;
    std::shared_ptr<const Catalog> shelved_; // Of `known_`, unless `known_changed_`.
    bool known_changed_ = true;

    std::atomic<bool> stale_ = true;
    std::mutex catalog_mutex_; // Guards only the pointer, so that opening a Reader never waits for a write.
    std::shared_ptr<const Catalog> catalog_;
};

} // namespace cairn::segment
