// What an engine includes to open a store. Link `cairn::host`.
#pragma once

#include <cairn/record_backend.hpp>

#include <functional>
#include <memory>
#include <string_view>

/// Marks what libcairn exports.
#define CAIRN_HOST_API __attribute__((visibility("default")))

namespace cairn {

enum class Access { read_write, read_only };

/// Opens `store`: the name of a config file, or PLUGIN:PATH such as `file:checkpoints` or `s3://bucket/prefix`.
///
/// It creates nothing, and succeeds on a store that does not exist yet. A bad config and a plugin that will not load
/// are IOError.
CAIRN_HOST_API Result<std::shared_ptr<RecordBackend>> open_backend(std::string_view store,
                                                                   Access access = Access::read_write);

/// Takes one line, with no newline. It is called from any thread, one call at a time. What it throws is dropped.
using LogSink = std::function<void(std::string_view message)>;

/// Redirects what no call could return, such as a failure inside a destructor, for the whole process.
/// An empty sink restores the default, standard error. The old sink is not called after this returns.
/// REQUIRES: the sink does not call into cairn.
CAIRN_HOST_API void set_log(LogSink sink);

/// Adds a line to that log.
CAIRN_HOST_API void write_log(std::string_view message) noexcept;

} // namespace cairn
