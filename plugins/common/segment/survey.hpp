// What a store's listing shows.
#pragma once

#include "common/claims.hpp"
#include "common/segment/volume.hpp"

namespace cairn::segment {

/// An empty file that marks a store, even one with no segments, and gives its format version.
std::string marker_name();

/// The store's segments, each under its newest name. Nothing where no store has been made.
/// Raises IOError, naming `location`, if the place holds something else or a store of another version.
/// `claims` gets the markers that were there at any time meanwhile.
std::optional<std::vector<SegmentName>> survey(Volume& volume, const std::string& location,
                                               common::Claims* claims = nullptr);

} // namespace cairn::segment
