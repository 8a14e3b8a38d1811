// Finds the winning record among many, in memory.
#pragma once

#include "common/big_vector.hpp"

#include <cairn/plugin/winner.hpp>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

namespace cairn::common {

/// Lets so many insertions succeed without allocating.
template <class Items> void make_room(Items& items, std::size_t more) {
    if (items.size() + more > items.capacity()) items.reserve(std::max(items.size() + more, items.size() * 2));
}

/// Numbers records from 0 as they are added; the owner keeps their payloads under those numbers.
/// It only grows, so a count of entries, the `limit` of a lookup, is a snapshot. One thread at a time may use it.
class VersionIndex {
public:
    using Entry = std::uint32_t;

    Entry size() const { return static_cast<Entry>(links_.size()); }

    /// A record counts as written later than those of a lower `rank`, and than earlier entries of its own rank.
    /// After a failure the index is as it was.
    void add(std::string_view id, const kit::Moment& moment, std::uint32_t rank = 0);
    /// A hint that so many records are about to be added.
    void reserve(std::size_t more);
    /// A hint that this id is about to be added. It starts the fetch from memory that `add` would wait for.
    void expect(std::string_view id) const;
    /// Forgets the entries from `count` on.
    void truncate(Entry count) noexcept;

    std::optional<Entry> find(const Query& query, Entry limit) const;
    /// The last write of each version that passes `filter`, in ascending order.
    std::vector<Entry> select(const Filter& filter, Entry limit) const;
    bool holds(std::string_view id, const kit::Moment& moment, Entry limit) const;

    /// Valid for as long as the index.
    std::string_view id(Entry entry) const { return ids_[links_[entry].id].text(); }
    const kit::Moment& moment(Entry entry) const { return run_of(entry).moment; }

private:
    static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

    struct Link {
        std::uint32_t id;
        std::uint32_t run;
        Entry previous;    // Of the same id.
        Entry replaced_by; // A later write of the same version.
    };
    /// Neighbours mostly share these, so they are kept once.
    struct Run {
        kit::Moment moment;
        std::uint32_t rank;
        Entry first;
    };
    struct Id {
        const char* bytes;
        std::uint32_t size;
        std::uint32_t count = 0;
        Entry last = none;
        Entry latest = none; // The winner of find_latest, or none if it has to be worked out.
        std::uint32_t history = none;

        std::string_view text() const { return {bytes, size}; }
    };
    /// The entries of an id that has too many to walk, each list in order of its key and then of precedence.
    struct History {
        std::vector<Entry> by_step;
        std::vector<Entry> by_time;
    };
    struct Slot {
        std::uint32_t hash = 0;
        std::uint32_t id = none;
    };

    const Run& run_of(Entry entry) const { return runs_[links_[entry].run]; }
    /// Engines save and restore ids in the same order each time, so a guess spares the hash table's cache miss.
    bool is_id(std::uint32_t guess, std::string_view id) const {
        return guess < ids_.size() && ids_[guess].text() == id;
    }
    std::size_t slot_of(std::string_view id, std::uint32_t hash) const;
    const Id* find_id(std::string_view id) const;
    const char* keep(std::string_view id);
    std::uint32_t intern(std::string_view id);
    void make_slots_for(std::size_t ids);

    bool beats(const Query& query, Entry a, Entry b) const;
    std::optional<Entry> winner(const Id& id, const Query& query, Entry limit) const;
    std::optional<Entry> last_write(const Id& id, const kit::Moment& moment, Entry limit) const;
    template <class Visit> void each_candidate(const Id& id, const Query& query, const Visit& visit) const;
    void start_history(Id& id);
    void insert(History& history, Entry entry) const;

    std::vector<BigVector<char>> id_bytes_; // None grows past its first capacity, so ids stay put.
    BigVector<Id> ids_;
    BigVector<Slot> slots_;
    BigVector<Link> links_;
    std::vector<Run> runs_;
    std::vector<History> histories_;
    mutable std::uint32_t next_found_ = 0;
    bool guesses_hold_ = false;
};

} // namespace cairn::common
