// Erasing, compacting and repairing. Replacements are durable before anything goes, and a version that is for a while
// in two parts reads the same, so each is safe against a kill, and beside live writers and each other.
#pragma once

#include "common/parts/storage.hpp"

namespace cairn::parts {

// `parts` are in order. A damaged part stays as it is, and is raised as Corrupted once the rest is done.

MaintenanceReport erase_from(Storage& storage, std::span<const Part> parts, std::span<const Filter> filters,
                             Writers writers);
MaintenanceReport merge_small(Storage& storage, std::span<const Part> parts, Writers writers);

/// Durably takes a part out of the store, and keeps its bytes.
using SetAside = std::function<void(const Part&, MaintenanceReport&)>;

/// Replaces each damaged part by one that has its whole records. A part whose table is damaged has none.
MaintenanceReport replace_damaged(Storage& storage, std::span<const Part> parts, RepairMode mode,
                                  const DamageVisitor& on_damage, const SetAside& set_aside);

} // namespace cairn::parts
