// All that an array store has to supply: parts, each a table of whole events that never changes once it is visible.
#pragma once

#include "common/batch.hpp"
#include "common/claims.hpp"

#include <cairn/record_backend.hpp>

#include <limits>

namespace cairn::parts {

/// No file marks this version. A store with the marker of another is refused.
inline constexpr std::int64_t format_version = 1;

/// Parts count as written in the order of their keys.
struct Key {
    std::uint64_t sequence = 0; ///< Microseconds since 1970, or else one more than any that the writer has seen.
    std::uint64_t tag = 0;      ///< Random. A part that replaces another keeps its sequence and the upper half of this.

    bool is_replacement() const { return tag % 2 == 1; }
    auto operator<=>(const Key&) const = default;
};

struct Part {
    Key key;
    /// Bounds on its steps, where a listing can tell.
    std::int64_t first_step = std::numeric_limits<std::int64_t>::min();
    std::int64_t last_step = std::numeric_limits<std::int64_t>::max();

    bool may_have(std::int64_t first, std::int64_t last) const { return first <= last_step && first_step <= last; }
    bool operator==(const Part&) const = default;
};

/// A part without the bytes of its payloads.
struct Table {
    common::Columns columns;
    std::vector<std::uint64_t> checksums;
};

/// Neighbouring rows of a part, and where their payloads lie among all of its payload bytes.
struct Rows {
    Part part;
    std::uint64_t first = 0;
    std::uint64_t count = 0;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
};

/// Makes one part. If it is destroyed before `finish`, nothing is left.
class PartWriter {
public:
    virtual ~PartWriter() = default;
    /// Adds as many rows of `columns` as there are checksums, which is at least one.
    virtual void append(const common::Columns& columns, std::span<const std::uint64_t> checksums) = 0;
    /// Makes the part durable, then visible. `part` has the true bounds; the result is as `list` will give it.
    virtual Part finish(const Part& part, MaintenanceReport& report) = 0;
};

inline Failure part_has_gone(const std::string& description) {
    return io_error("read " + description + ": it has been erased or compacted; a new Reader will look again");
}

/// Each call fails by throwing: Corrupted for damage, and IOError for the rest, such as a part that has gone.
/// Any thread may call it.
class Storage {
public:
    virtual ~Storage() = default;

    /// Payloads are read in blocks of about this many bytes.
    virtual std::uint64_t block_size() const = 0;

    /// In any order. Nothing where there is no store yet; IOError where there is something else.
    virtual std::optional<std::vector<Part>> list() = 0;
    /// Drops what was kept from the last listing, so that `has` asks the store.
    virtual void forget_listing() {}
    virtual bool has(const Part& part) = 0;
    /// All that lies where the markers do.
    virtual std::vector<std::string> names() = 0;
    virtual common::Markers& markers() = 0;
    /// Other processes may be doing the same.
    virtual void create() = 0;
    virtual std::unique_ptr<PartWriter> start(const Key& key) = 0;

    virtual Table read_table(const Part& part) = 0;
    virtual void read_payloads(const Rows& rows, std::span<char> into) = 0;
    virtual std::string describe(const Part& part) const = 0;

    /// Durably, in the order given. With writers stopped, also what killed writers left.
    virtual void remove(std::span<const Part> parts, Writers writers, MaintenanceReport& report) = 0;
};

} // namespace cairn::parts
