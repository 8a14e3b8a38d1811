// The place where a file stops making sense, and which answers that could change.
#pragma once

#include "ngsr/format.hpp"

#include <optional>
#include <string>

namespace cairn::ngsr {

/// With no checksums there is no safe way to find the next record, so a flaw ends its file.
struct Flaw {
    std::string message;
    /// The file ends inside its last record. Otherwise any number of unknown records follow.
    bool torn = false;
    /// Of a torn record, as much of the header and id as is there.
    std::string remains;

    /// Whether what was lost could have been the answer instead of `best`, the winner among whole records.
    bool could_win(const Query& query, const std::optional<kit::Moment>& best) const;
    bool could_pass(const Filter& filter) const;
    /// The torn record, if its header and id are whole. It points into this Flaw.
    std::optional<StoredRecord> lost() const;

private:
    bool knows(std::size_t field_end) const { return remains.size() >= field_end; }
    Header header() const;
    bool could_be(std::string_view id) const;
};

} // namespace cairn::ngsr
