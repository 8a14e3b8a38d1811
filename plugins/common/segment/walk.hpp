// Reading whole segments in order. A walk follows the frames, so it needs no index and gets past damage.
#pragma once

#include "common/segment/catalog.hpp"

#include <cairn/query.hpp>

namespace cairn::segment {

using VersionVisitor = std::function<bool(const StoredRecord& record, Origin origin)>;

/// Visits the last write of each version that passes `filter`, in write order. Corrupted at the end if it met damage.
Result<void> walk_versions(const Catalog& catalog, const Filter& filter, Payloads payloads, bool helped,
                           const VersionVisitor& visit);

/// Checks every byte of these segments.
Result<void> verify_segments(std::vector<SharedSegment> segments, bool helped, const RecordVisitor& on_record,
                             const DamageVisitor& on_damage);

} // namespace cairn::segment
