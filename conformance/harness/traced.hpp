#pragma once

#include <cairn/record_backend.hpp>

namespace cairn::conformance {

/// The same backend, with each call on it and on its handles noted in the journal.
std::shared_ptr<RecordBackend> traced(std::shared_ptr<RecordBackend> backend);

} // namespace cairn::conformance
