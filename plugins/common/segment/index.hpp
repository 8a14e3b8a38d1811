// The index of one segment: which records it holds, and where.
#pragma once

#include "common/segment/entries.hpp"
#include "common/segment/table.hpp"

#include <optional>

namespace cairn::segment {

/// The records of one id that a search is after.
struct Wanted {
    std::uint64_t hash = 0;
    std::uint64_t reserved_bits = 0;
    Range steps = Range::all();
    Range times = Range::all();
    std::optional<std::int64_t> epoch;
    bool newest_only = false; ///< Only the highest step that a segment has for the hash.
    std::uint64_t holder = 0; ///< The serial of a segment that is known to have the id, or 0.

    explicit Wanted(std::string_view id) : hash(hash_id(id)), reserved_bits(segment::reserved_bits(id, hash)) {}

    bool may_be_in(const Summary& summary) const {
        return steps.overlaps(summary.steps) && times.overlaps(summary.times) &&
               (summary.reserved_ids & reserved_bits) == reserved_bits;
    }
    bool takes(const Moment& moment) const {
        return steps.contains(moment.step) && times.contains(moment.time) && (!epoch || *epoch == moment.epoch);
    }
};

/// Appends the index and footer of the segment `name`, whose frames ended at `offset`.
void write_index(Output& output, std::uint64_t offset, const SegmentName& name, const SortedEntries& entries,
                 std::span<const Section> sections);

/// Any thread may call it.
class Index {
public:
    /// Of frames that end at `frames_end`.
    Index(SortedEntries entries, Origin origin, std::uint64_t frames_end);
    /// Reads the footer of a sealed segment, and leaves its tables until they are needed.
    Index(const SegmentName& name, OpenSource open);

    /// Calls `visit(entry, moment)` for each match. False if the segment lacks the hash, at any moment.
    template <class Visit> bool find(const Wanted& wanted, std::vector<Entry>& scratch, const Visit& visit) const {
        std::int64_t highest_step = std::numeric_limits<std::int64_t>::min();
        const auto offer = [&](std::span<const Entry> entries) {
            for (const Entry& entry : entries) {
                if (entry.moment >= moments_.size()) refuse_entry();
                const Moment& moment = moments_[entry.moment];
                highest_step = std::max(highest_step, moment.step);
                if (wanted.takes(moment)) visit(entry, moment);
            }
            return !entries.empty();
        };
        if (!offer(newest_->find(wanted.hash, {0, static_cast<std::uint32_t>(moments_.size())}, scratch))) return false;
        if (wanted.newest_only || older_->size() == 0) return true;
        const MomentSpan span = moments_of(wanted);
        if (span.first < span.end && moments_[span.first].step < highest_step) {
            offer(older_->find(wanted.hash, span, scratch));
        }
        return true;
    }

    /// Whether a record at `step` leaves no other record of its id here that could be wanted.
    bool has_no_rival(const Wanted& wanted, std::int64_t step) const;

    void prefetch(std::uint64_t next_hash, std::uint64_t later_hash) const { newest_->prefetch(next_hash, later_hash); }

    /// One for each of the newest entries, in order.
    std::vector<std::uint32_t> keys() const;
    std::uint64_t key_count() const { return newest_->size(); }

    std::span<const Moment> moments() const { return moments_; }
    std::span<const Section> sections() const { return sections_; }
    Origin origin_at(std::uint64_t offset) const;
    std::uint64_t frames_end() const { return frames_end_; }
    bool has_repeats() const { return has_repeats_; }

    /// Reads all of a stored index, and raises Corrupted at the first fault.
    void verify() const;

private:
    MomentSpan moments_of(const Wanted& wanted) const;
    [[noreturn]] void refuse_entry() const;

    OpenSource open_; // Empty unless it is stored.
    std::vector<Moment> moments_;
    bool times_rise_ = false;
    std::vector<Section> sections_;
    std::unique_ptr<Table> newest_;
    std::unique_ptr<Table> older_;
    Block keys_;
    std::uint64_t frames_end_ = 0;
    bool has_repeats_ = false;
};

} // namespace cairn::segment
