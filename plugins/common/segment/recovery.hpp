// Finding the commits of a segment that has no index: its writer is still running, or was killed.
#pragma once

#include "common/segment/entries.hpp"
#include "common/segment/volume.hpp"

namespace cairn::segment {

/// How much of a segment its header says was synced, or how that header is damaged. A failure to read is raised.
Result<std::uint64_t> read_synced_length(Source& source, const SegmentName& name);

struct Recovered {
    SortedEntries entries;
    std::uint64_t frames_end = 0;       ///< After the last commit.
    std::optional<BackendError> damage; ///< The first place where records of unknown ids may be hidden.
};

/// A bad frame below `synced_length` is damage. The first one above it ends the segment, as after a power cut.
Recovered recover(const std::shared_ptr<Source>& source, std::uint64_t seed, std::uint64_t synced_length, bool helped);

/// Whether a whole event lies at `offset`, which is the end of a commit.
bool has_event_at(const std::shared_ptr<Source>& source, std::uint64_t seed, std::uint64_t offset);

} // namespace cairn::segment
