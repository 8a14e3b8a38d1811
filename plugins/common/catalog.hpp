// A VersionIndex that threads can share, with the place of each payload.
#pragma once

#include "common/version_index.hpp"

#include <algorithm>
#include <mutex>
#include <span>

namespace cairn::common {

inline StoredRecord without_payload(std::string_view id, const kit::Moment& moment, std::uint64_t payload_size) {
    return {{id, moment.step, moment.time, {}, moment.epoch}, payload_size};
}

inline bool passes_any(std::span<const Filter> filters, const RecordView& record) {
    return std::ranges::any_of(filters, [&](const Filter& filter) { return filter.passes(record); });
}

/// `Place` says where a payload is, and has its `size`. No lock is held while a caller reads a payload.
template <class Place> class Catalog {
public:
    /// A count of records. Lookups see only that many, whatever is added later.
    using Limit = VersionIndex::Entry;

    struct Version {
        StoredRecord record; ///< Without payload. Its id is valid for as long as the catalog.
        Place place;
    };

    struct Adder {
        Catalog& catalog;
        std::uint32_t rank;

        void operator()(std::string_view id, const kit::Moment& moment, Place place) const {
            catalog.places_.push_back(std::move(place));
            catalog.index_.add(id, moment, rank);
        }
        void expect(std::string_view id) const { catalog.index_.expect(id); }
    };

    /// Calls `fill(Adder)`, which adds records in write order.
    /// If it fails, nothing is added. VersionIndex::add explains `rank`.
    template <class Fill> Limit extend(const Fill& fill, std::uint32_t rank = 0) {
        const std::lock_guard lock(mutex_);
        const Limit before = index_.size();
        try {
            fill(Adder{*this, rank});
        } catch (...) {
            index_.truncate(before);
            places_.resize(before);
            throw;
        }
        return index_.size();
    }

    /// A hint that so many records are about to be added.
    void reserve(std::size_t more) {
        const std::lock_guard lock(mutex_);
        make_room(places_, more);
        index_.reserve(more);
    }

    std::optional<Version> find(const Query& query, Limit limit) const {
        const std::lock_guard lock(mutex_);
        const auto entry = index_.find(query, limit);
        return entry ? std::optional(version(*entry)) : std::nullopt;
    }

    /// Calls `visit(Version)` for each version that passes `filter`. False if `visit` returned false.
    template <class Visit> bool each(const Filter& filter, Limit limit, const Visit& visit) const {
        std::unique_lock lock(mutex_);
        for (const Limit entry : index_.select(filter, limit)) {
            const Version found = version(entry);
            lock.unlock();
            if (!visit(found)) return false;
            lock.lock();
        }
        return true;
    }

private:
    Version version(Limit entry) const {
        return {without_payload(index_.id(entry), index_.moment(entry), places_[entry].size), places_[entry]};
    }

    mutable std::mutex mutex_;
    VersionIndex index_;
    BigVector<Place> places_;
};

} // namespace cairn::common
