// Erasing, compacting and repairing. Each writes a durable replacement before its inputs go, so a kill loses nothing.
#pragma once

#include "common/claims.hpp"
#include "common/segment/damage_log.hpp"
#include "common/segment/segment.hpp"

#include <cairn/record_backend.hpp>

namespace cairn::segment {

struct Settings {
    std::uint64_t segment_size = 0; ///< A segment is sealed between events once it has this much, before compression.
    Codec codec = Codec::none;
    bool helped = false; ///< Whether the helper thread may be used.
};

/// One look at a store.
struct Listing {
    std::vector<SharedSegment> segments;
    std::vector<SegmentName> leftovers; ///< Temporary or void, so that readers pass over them.
    common::Claims claims;
};

/// One operation on a store. Only `repair` touches a damaged segment; the others then return Corrupted.
class Maintenance {
public:
    Maintenance(Volume& volume, std::string location, const Settings& settings, Writers writers,
                std::function<Listing()> look)
        : volume_(volume), markers_(volume.markers()), location_(std::move(location)), settings_(settings),
          writers_(writers), look_(std::move(look)) {}

    Result<MaintenanceReport> erase(std::span<const Filter> filters);
    Result<MaintenanceReport> compact();
    Result<MaintenanceReport> repair(RepairMode mode, const DamageVisitor& on_damage);

private:
    class Selection;

    /// With the writers stopped, it first removes what killed processes left.
    Listing look_and_sweep();
    void erase_from(std::vector<SharedSegment> segments, const Selection& selection);
    bool may_touch(const Segment& segment);
    void replace(const std::vector<SharedSegment>& inputs, const RecordVisitor& keeps);
    enum class OnDamage { give_up, keep_the_rest };
    void copy(const std::vector<SharedSegment>& inputs, const RecordVisitor& keeps, OnDamage on_damage);
    void set_aside(const Segment& segment);
    void remove(const Segment& segment);
    Result<MaintenanceReport> finish();
    Result<MaintenanceReport> outcome() const;

    Volume& volume_;
    std::unique_ptr<common::Markers> markers_;
    std::string location_;
    Settings settings_;
    Writers writers_;
    std::function<Listing()> look_;
    std::set<common::FileId> outputs_;
    DamageLog damage_;
    MaintenanceReport report_;
};

} // namespace cairn::segment
