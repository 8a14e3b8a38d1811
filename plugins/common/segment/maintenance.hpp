// Erasing, compacting and repairing. Each writes a durable replacement before its inputs go, so a kill loses nothing.
#pragma once

#include "common/segment/damage_log.hpp"
#include "common/segment/segment.hpp"

#include <cairn/record_backend.hpp>

namespace cairn::segment {

struct Settings {
    std::uint64_t segment_size = 0; ///< A segment is sealed between events once it has this much, before compression.
    Codec codec = Codec::none;
    bool helped = false; ///< Whether the helper thread may be used.
};

/// One operation on a store. Only `repair` touches a damaged segment; the others then return Corrupted.
class Maintenance {
public:
    Maintenance(Volume& volume, const Settings& settings, Writers writers)
        : volume_(volume), settings_(settings), writers_(writers) {}

    /// With the writers stopped, removes what they left before their first commit.
    void sweep(std::span<const SegmentName> temporary);
    Result<MaintenanceReport> erase(std::vector<SharedSegment> segments, std::span<const Filter> filters);
    Result<MaintenanceReport> compact(std::vector<SharedSegment> segments);
    Result<MaintenanceReport> repair(std::vector<SharedSegment> segments, RepairMode mode,
                                     const DamageVisitor& on_damage);

private:
    bool may_touch(const Segment& segment);
    void replace(const std::vector<SharedSegment>& inputs, const RecordVisitor& keeps);
    enum class OnDamage { give_up, keep_the_rest };
    void copy(const std::vector<SharedSegment>& inputs, const RecordVisitor& keeps, OnDamage on_damage);
    void set_aside(const Segment& segment);
    void remove(const Segment& segment);
    Result<MaintenanceReport> finish();

    Volume& volume_;
    Settings settings_;
    Writers writers_;
    DamageLog damage_;
    MaintenanceReport report_;
};

} // namespace cairn::segment
