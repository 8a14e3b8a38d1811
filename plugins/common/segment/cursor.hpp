// Lookups by id, with the buffers that they need.
#pragma once

#include "common/segment/catalog.hpp"
#include "common/segment/damage_log.hpp"

namespace cairn::segment {

/// One thread at a time uses it. It remembers where it last read, so it is worth keeping between Readers.
class Cursor {
public:
    explicit Cursor(bool helped) : helped_(helped) {}

    /// Hands the winning record to `sink`. False if there is none.
    bool find(const Catalog& catalog, const Query& query, RecordSink& sink);

    /// `list`, for a filter that has an id.
    Result<void> list(const Catalog& catalog, const Filter& filter, Payloads payloads, const RecordVisitor& visit);

    /// Whether the version of `id` at `place` was written again later. Indexes that cannot tell go to `damage`.
    bool is_overwritten(const Catalog& catalog, std::string_view id, const Place& place, Origin origin,
                        DamageLog& damage);

private:
    /// A restart on fewer ranks reads from several segments in turn, each of them in order.
    static constexpr std::size_t lane_count = 4;

    struct Lane {
        std::uint64_t serial = 0;
        std::unique_ptr<FrameReader> frames;
        std::uint64_t next = 0;   // The end of the last record that was opened.
        std::uint64_t streak = 0; // How many were opened one after the other.
        bool is_at_next = false;  // `frames` has already checked the head of the record after it.
    };

    bool collect(const Segment& segment, const Wanted& wanted);
    std::uint64_t holder_of(std::string_view id);
    bool collect_next(const Segment& segment, const Wanted& wanted);
    Lane& lane_for(const Segment& segment);
    FrameReader* open(const Place& place, std::string_view id, Payloads payloads);
    bool may_be(const Place& place, std::string_view id);
    void drop_overwritten(std::string_view id);
    void prefetch_next(const Catalog& catalog, const Place& place, const FrameReader& frames);

    bool helped_;
    std::array<Lane, lane_count> lanes_;
    std::size_t next_lane_ = 0;
    bool used_tables_ = false;    // Since the last prefetch.
    std::uint64_t next_hash_ = 0; // A guess at the next lookup.
    std::vector<Entry> page_;
    std::vector<Place> places_;
};

/// Lends each thread the Cursor that it had last. Readers thus hold no files or buffers, and share no lock.
class CursorPool {
    struct alignas(64) Slot {
        std::atomic<bool> lent = false;
        std::unique_ptr<Cursor> cursor;
    };

public:
    class Loan {
    public:
        explicit Loan(CursorPool& pool);
        ~Loan() {
            if (slot_) slot_->lent.store(false, std::memory_order_release);
        }
        Loan(const Loan&) = delete;
        Loan& operator=(const Loan&) = delete;
        Cursor* operator->();

    private:
        bool helped_;
        Slot* slot_; // Null when another thread has it.
        std::unique_ptr<Cursor> spare_;
    };

    explicit CursorPool(bool helped) : helped_(helped) {}

    /// Closes the files that idle cursors hold.
    void clear();

private:
    bool helped_;
    std::array<Slot, 16> slots_;
};

} // namespace cairn::segment
