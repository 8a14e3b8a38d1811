// The one correct backend that every broken plugin is a twist on. It has every capability and extension, and is built
// to be plain, not fast: a folder with one log, which is read whole.
#pragma once

#include <cairn/plugin.hpp>

#include <utility>

namespace cairn::broken {

struct Entry {
    Record record;
    bool damaged = false;
};
using Entries = std::vector<std::shared_ptr<const Entry>>;
using Snapshot = std::shared_ptr<const Entries>;
using Rank = std::pair<std::int64_t, std::int64_t>;

enum class Occasion { relaxed_commit, strict_commit, finalize };

/// The decisions that cannot be twisted from outside, through the table. The defaults are right.
struct Parts {
    /// The highest wins, and among equals the last written.
    Rank (*rank)(const Query&, const Record&) = [](const Query& query, const Record& record) {
        return Rank{query.kind == Query::Kind::latest ? record.time_step : 0, record.checkpoint_epoch};
    };
    /// Whether a record takes the place of an earlier one of its id.
    bool (*replaces)(const Record&, const Record&) = [](const Record& later, const Record& earlier) {
        return kit::moment_of(later) == kit::moment_of(earlier);
    };
    bool (*writes_on)(Occasion) = [](Occasion) { return true; };
    void (*after_loading)(Entries&) = [](Entries&) {};
    Snapshot (*shown_to_reader)(const Snapshot&) = [](const Snapshot& current) { return current; };
    std::string (*folder)(const std::string&) = [](const std::string& path) { return path; };
    std::uint64_t max_payload = 64 << 20;
    bool waits_for_commit = true;
    bool notices_other_writers = true;
};

inline Parts parts;

const cairn_plugin& reference_table();

} // namespace cairn::broken
