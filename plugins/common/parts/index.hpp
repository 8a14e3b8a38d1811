// Finds records among the parts of a store.
#pragma once

#include "common/catalog.hpp"
#include "common/lru.hpp"
#include "common/parts/storage.hpp"

#include <atomic>
#include <deque>

namespace cairn::parts {

struct Place {
    const Rows* block = nullptr;
    std::uint64_t size = 0;
    std::uint32_t offset = 0; ///< Within the block.
    std::uint32_t checksum = 0;
};
using Version = common::Catalog<Place>::Version;

/// A part whose table cannot be read. It could hold any id, within its steps.
struct DamagedPart {
    Part part;
    std::string message;

    bool could_win(const Query& query, const std::optional<kit::Moment>& best) const;
};

/// The tables of a list of parts that only grows at its end. Any thread may call it.
class Index {
public:
    /// The first so many parts.
    struct Extent {
        Index* index = nullptr;
        common::Catalog<Place>::Limit limit = 0;
        std::vector<DamagedPart> damaged;

        std::optional<Version> find(const Query& query) const { return index->catalog_.find(query, limit); }
        template <class Visit> bool each(const Filter& filter, const Visit& visit) const {
            return index->catalog_.each(filter, limit, visit);
        }
    };

    explicit Index(Storage& storage) : storage_(storage) {}

    /// Reads the tables that it lacks. REQUIRES: of `parts` and any earlier argument, one starts with the other.
    Extent load(std::span<const Part> parts);
    /// Copies a record out, and checks its payload.
    void read(const Version& version, RecordSink& sink);

    /// True once, and only before anything is loaded.
    bool claim_first_use() { return !used_.exchange(true); }

private:
    void add(const Part& part);
    std::shared_ptr<const std::vector<char>> read_block(const Rows& block);

    static constexpr std::uint64_t cached_bytes = std::uint64_t{64} << 20U;

    Storage& storage_;
    std::atomic<bool> used_ = false;
    std::mutex loading_;
    common::Catalog<Place> catalog_;
    std::vector<common::Catalog<Place>::Limit> limits_ = {0}; // After each count of parts.
    std::vector<DamagedPart> damaged_;
    std::deque<Rows> blocks_;
    std::atomic<const Rows*> last_read_ = nullptr;
    common::Lru<const Rows*, const std::vector<char>> cache_{cached_bytes};
};

/// The parts of a store at one moment. It reads their tables when a question needs them. Any thread may call it.
class Listing {
public:
    /// `parts` are in order. It takes over what `earlier` has read, if no part has gone or come between.
    Listing(Storage& storage, std::vector<Part> parts, const Listing* earlier);

    const std::vector<Part>& parts() const { return parts_; }

    /// The winner, and an extent that has every part that bears on it.
    std::pair<std::optional<Version>, const Index::Extent*> find(const Query& query);
    /// An extent that has every part with steps in this range.
    const Index::Extent& covering(std::int64_t first_step, std::int64_t last_step);

private:
    std::vector<Part> parts_;
    std::int64_t top_step_ = std::numeric_limits<std::int64_t>::min();

    std::mutex mutex_;
    std::shared_ptr<Index> of_all_;
    std::optional<Index::Extent> all_;
    // A restore wants one step, so the first that is asked for gets an index of only its own parts.
    Index of_one_step_;
    std::optional<Index::Extent> one_step_;
    std::int64_t step_ = 0;
};

} // namespace cairn::parts
