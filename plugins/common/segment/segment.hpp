// One segment, as readers see it. It never changes, and any thread may call it.
#pragma once

#include "common/segment/builder.hpp"
#include "common/segment/index.hpp"
#include "common/segment/source_cache.hpp"

namespace cairn::segment {

class Segment;
using SharedSegment = std::shared_ptr<const Segment>;

class Segment {
public:
    /// A sealed segment, of which nothing is read until it is needed.
    Segment(SourceCache& sources, const SegmentName& name);

    /// The commits that an unsealed segment has now. Null if it has gone. `earlier` is returned if it has no more.
    static SharedSegment scan(SourceCache& sources, const SegmentName& name, bool helped, const SharedSegment& earlier);

    /// Kept records of a segment that this process is writing: number `first` and those after it, which begin no
    /// earlier than `offset`.
    static SharedSegment of_builder(SourceCache& sources, const SegmentBuilder& builder, std::size_t first,
                                    std::uint64_t offset);

    const SegmentName& name() const { return name_; }
    bool is_sealed() const { return name_.state == State::sealed; }
    bool is_remote() const { return sources_.is_remote(); }
    const Summary& summary() const { return summary_; }
    /// Differs for every Segment object of the process.
    std::uint64_t serial() const { return serial_; }

    /// Raises Corrupted if it is damaged or, for an unsealed segment, if damage has hidden records from it.
    const Index& index() const {
        const Index* ready = ready_index_.load(std::memory_order_acquire);
        return ready ? *ready : load_index();
    }

    /// Its bytes, unpacked.
    std::shared_ptr<Source> source() const;
    /// Its bytes as they are stored.
    std::shared_ptr<Source> stored_source() const { return sources_.get(name_); }
    std::uint64_t stored_size() const { return stored_source()->size(); }
    /// Reads the stored map afresh.
    bool block_map_is_damaged() const;

    /// Where the committed frames of an unsealed segment lie. Those of a sealed one run to its end frame.
    std::uint64_t frames_begin() const { return frames_begin_; }
    std::uint64_t frames_end() const { return frames_end_; }
    /// What hides records of an unsealed segment, if anything does.
    const std::optional<BackendError>& damage() const { return damage_; }

private:
    const Index& load_index() const;
    void set_entries(SortedEntries entries, std::uint64_t frames_end);
    std::shared_ptr<const BlockMap> block_map(Source& stored) const;

    SourceCache& sources_;
    SegmentName name_;
    Summary summary_;
    std::uint64_t serial_;

    std::uint64_t frames_begin_ = sizeof(Header);
    std::uint64_t frames_end_ = 0;
    std::uint64_t scanned_size_ = 0;
    std::optional<BackendError> damage_;

    mutable std::mutex index_mutex_;
    mutable std::unique_ptr<Index> index_;
    mutable std::atomic<const Index*> ready_index_ = nullptr;
    mutable std::mutex map_mutex_;
    mutable std::shared_ptr<const BlockMap> block_map_;
};

} // namespace cairn::segment
