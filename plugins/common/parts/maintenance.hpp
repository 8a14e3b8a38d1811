// Erasing and compacting. Replacements are durable before anything goes, and a version that is for a while in two
// parts reads the same, so both are safe against a kill, and beside live writers and each other.
#pragma once

#include "common/parts/storage.hpp"

namespace cairn::parts {

// `parts` are in order. A damaged part stays as it is, and is raised as Corrupted once the rest is done.

MaintenanceReport erase_from(Storage& storage, std::span<const Part> parts, std::span<const Filter> filters,
                             Writers writers);
MaintenanceReport merge_small(Storage& storage, std::span<const Part> parts, Writers writers);

} // namespace cairn::parts
