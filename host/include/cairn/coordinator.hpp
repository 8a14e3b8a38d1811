// What an engine includes to save and restart a whole run. Link `cairn::host`.
#pragma once

#include <cairn/config.hpp>
#include <cairn/snapshot.hpp>

#include <memory>
#include <string_view>

namespace cairn {

/// A coordinator on `store`, which is as for `open_backend`, with its config's `save` and `restore` sections.
/// Every rank must call it. If it fails on one, all get that error. `{{rank}}` is `ranks.rank` in a run of several.
/// `adjust` may change the config once it is loaded.
CAIRN_HOST_API Result<std::unique_ptr<SnapshotCoordinator>>
open_coordinator(std::string_view store, Ranks ranks = {}, const std::function<void(Config&)>& adjust = {});

/// The same, for an engine that changes what `load_config` has read.
CAIRN_HOST_API Result<std::unique_ptr<SnapshotCoordinator>> open_coordinator(const Config& config, Ranks ranks = {});

} // namespace cairn
