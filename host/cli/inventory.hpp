// What a store holds, without its payloads, for comparing another store with it.
#pragma once

#include <cairn/record_backend.hpp>

#include <cstdint>
#include <deque>
#include <memory>
#include <string>

namespace cairn::cli {

/// 128 bits of XXH3.
struct Digest {
    std::uint64_t low = 0;
    std::uint64_t high = 0;
    bool operator==(const Digest&) const = default;
};

/// The versions of one store. Those of a second store are then matched against them, in the order of its listing.
class Inventory {
public:
    enum class Match {
        same,
        absent,
        other_payload,
        /// The same bytes, but it ties with a version that came before it in the second store and after it here.
        /// Ties go to the later write, so a lookup could answer differently.
        other_order,
    };

    Inventory();
    ~Inventory();
    Inventory(const Inventory&) = delete;
    Inventory& operator=(const Inventory&) = delete;

    /// Takes every record of `backend`. Returns Corrupted, after all that is whole; raises any other error.
    [[nodiscard]] Result<void> read(RecordBackend& backend, std::string activity);

    /// REQUIRES: `record` has its whole payload, and each version is matched once.
    Match match(const RecordView& record);
    /// Notes that `record`, just matched, has been written to the first store, after all that it held.
    void note_written(const RecordView& record);

    /// The versions that no call of `match` met, without payloads.
    void for_each_unmatched(const std::function<void(const RecordView&)>& visit) const;

private:
    struct Entry {
        std::string id;
        std::int64_t step;
        std::int64_t time;
        std::int64_t epoch;
        Digest payload;
        bool matched = false;
    };
    struct Tables;

    /// Whether `position` is later than that of every version so far that ties with `record`.
    bool advance_ties(const RecordView& record, const Digest& id, std::size_t position);

    std::deque<Entry> entries_; // In the order of listing.
    std::size_t written_ = 0;
    std::unique_ptr<Tables> tables_;
};

} // namespace cairn::cli
