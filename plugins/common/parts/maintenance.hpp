// Erasing, compacting and repairing. Replacements are durable before anything goes, and a version that is for a while
// in two parts reads the same, so each is safe against a kill, and beside live writers and each other.
#pragma once

#include "common/parts/storage.hpp"

namespace cairn::parts {

/// One look at a store.
struct Survey {
    std::vector<Part> parts = {}; ///< In order.
    std::vector<Part> void_parts = {};
    common::Claims claims;
};

/// What maintenance works on.
struct Site {
    Storage& storage;
    std::string location;
    std::function<Survey()> look;
};

// A damaged part stays as it is, and is raised as Corrupted once the rest is done.

MaintenanceReport erase_from(const Site& site, std::span<const Filter> filters, Writers writers);
MaintenanceReport merge_small(const Site& site, Writers writers);

/// Durably takes a part out of the store, and keeps its bytes.
using SetAside = std::function<void(const Part&, MaintenanceReport&)>;

/// Replaces each damaged part by one that has its whole records. A part whose table is damaged has none.
MaintenanceReport replace_damaged(const Site& site, RepairMode mode, const DamageVisitor& on_damage,
                                  const SetAside& set_aside);

} // namespace cairn::parts
