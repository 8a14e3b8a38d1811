#include "common/segment/maintenance.hpp"

#include "common/segment/walk.hpp"

#include <unordered_map>

namespace cairn::segment {

/// The versions that an erase names.
class Maintenance::Selection {
public:
    enum class Share { none, some, all };

    explicit Selection(std::span<const Filter> filters) {
        for (const Filter& filter : filters) {
            steps_.include({filter.first_step, filter.last_step});
            if (filter.id) by_id_.emplace(*filter.id, filter);
            else of_any_id_.push_back(filter);
        }
    }

    bool has(const RecordView& record) const {
        const auto [first, end] = by_id_.equal_range(record.id);
        return has_all_at(kit::moment_of(record)) ||
               std::any_of(first, end, [&](const auto& named) { return named.second.passes(record); });
    }

    /// From the name and the index alone.
    Share share_of(const Segment& segment) const {
        const Range& steps = segment.summary().steps;
        const auto overlaps = [&](const Filter& filter) {
            return steps.overlaps({filter.first_step, filter.last_step});
        };
        if (!steps.overlaps(steps_) || (by_id_.empty() && std::ranges::none_of(of_any_id_, overlaps)))
            return Share::none;

        const std::span<const Moment> moments = segment.index().moments();
        const auto count = std::ranges::count_if(moments, [&](const Moment& moment) { return has_all_at(moment); });
        if (count == std::ssize(moments)) return Share::all;
        return count > 0 || has_named_id_in(segment) ? Share::some : Share::none;
    }

private:
    bool has_all_at(const Moment& moment) const {
        return std::ranges::any_of(of_any_id_,
                                   [&](const Filter& filter) { return filter.passes(moment.step, moment.epoch); });
    }

    bool has_named_id_in(const Segment& segment) const {
        std::vector<Entry> scratch;
        bool found = false;
        for (const auto& [id, filter] : by_id_) {
            Wanted wanted(id);
            wanted.steps = {filter.first_step, filter.last_step};
            wanted.epoch = filter.epoch;
            if (!wanted.may_be_in(segment.summary())) continue;
            segment.index().find(wanted, scratch, [&](const Entry&, const Moment&) { found = true; });
            if (found) break;
        }
        return found;
    }

    Range steps_;
    std::vector<Filter> of_any_id_;
    std::unordered_multimap<std::string_view, Filter> by_id_;
};

namespace {

Origin origin_of(const SharedSegment& segment) {
    return segment->name().origin;
}

} // namespace

Listing Maintenance::look_and_sweep() {
    Listing listing = look_();
    if (writers_ != Writers::stopped) return listing;
    for (const SegmentName& name : listing.leftovers) {
        if (const std::shared_ptr<Source> source = volume_.open(name)) report_.bytes_removed += source->size();
        volume_.remove(name);
        ++report_.files_removed;
    }
    if (!listing.claims.empty()) volume_.sync();
    std::exchange(listing.claims, {}).sweep(*markers_);
    return listing;
}

Result<MaintenanceReport> Maintenance::erase(std::span<const Filter> filters) {
    const Selection selection(filters);
    std::optional<std::set<common::FileId>> listed_before;
    common::erase_for_good(*markers_, filters, location_, [&] {
        Listing listing = listed_before ? look_() : look_and_sweep();
        common::ErasePass pass{std::move(listing.claims), {}};
        for (const SharedSegment& segment : listing.segments) pass.listed.insert(segment->name().seed());
        // What a writer has sealed since the erase began is none of its business.
        std::erase_if(listing.segments, [&](const SharedSegment& segment) {
            const SegmentName& name = segment->name();
            return listed_before &&
                   (name.revision == 0 || listed_before->contains(name.seed()) || outputs_.contains(name.seed()));
        });
        const std::uint64_t removed_before = report_.files_removed;
        erase_from(std::move(listing.segments), selection);
        pass.removed_any = report_.files_removed > removed_before;
        // Even with nothing to do: an earlier try may have removed the files, and then failed or died.
        if (pass.removed_any || !listed_before) volume_.sync();
        listed_before = pass.listed;
        return pass;
    });
    return outcome();
}

void Maintenance::erase_from(std::vector<SharedSegment> segments, const Selection& selection) {
    std::ranges::sort(segments, std::greater<>(), origin_of);
    std::optional<std::uint64_t> unsynced_generation;
    for (const SharedSegment& segment : segments) {
        damage_.survive([&] {
            const Selection::Share share = selection.share_of(*segment);
            if (share == Selection::Share::none || !may_touch(*segment)) return;
            // Later writes must be gone for good before earlier ones go. Within a generation there is no order to keep.
            const std::uint64_t generation = segment->name().origin.generation;
            if (unsynced_generation.value_or(generation) != generation) volume_.sync();
            unsynced_generation = generation;
            if (share == Selection::Share::all) remove(*segment);
            else replace({segment}, [&](const StoredRecord& record) { return !selection.has(record); });
        });
    }
}

Result<MaintenanceReport> Maintenance::compact() {
    std::vector<SharedSegment> segments = look_and_sweep().segments;
    // Neighbouring steps go together, so that the merged names still spare most opens.
    std::ranges::sort(segments, {}, [](const SharedSegment& segment) {
        return std::pair(segment->summary().steps.last, origin_of(segment));
    });
    std::vector<SharedSegment> batch;
    std::uint64_t batch_size = 0;
    const auto merge_batch = [&] {
        if (batch.size() > 1 || (batch.size() == 1 && !batch.front()->is_sealed())) {
            damage_.survive([&] { replace(batch, [](const StoredRecord&) { return true; }); });
        }
        batch.clear();
        batch_size = 0;
    };
    for (const SharedSegment& segment : segments) {
        std::uint64_t size = 0;
        if (!may_touch(*segment) || !damage_.survive([&] { size = segment->index().frames_end(); })) continue;
        if (segment->is_sealed() && size >= settings_.segment_size / 2) continue;
        if (batch_size + size > settings_.segment_size) merge_batch();
        batch.push_back(segment);
        batch_size += size;
    }
    merge_batch();
    return finish();
}

Result<MaintenanceReport> Maintenance::repair(RepairMode mode, const DamageVisitor& on_damage) {
    std::vector<SharedSegment> segments = look_().segments;
    std::ranges::sort(segments, {}, origin_of);
    const auto any = [](const StoredRecord&) { return true; };
    for (const SharedSegment& segment : segments) {
        if (verify_segments({segment}, settings_.helped, any, on_damage) || !may_touch(*segment)) continue;
        ++report_.files_removed;
        report_.bytes_removed += segment->stored_size();
        if (mode == RepairMode::dry_run) continue;
        copy({segment}, any, OnDamage::keep_the_rest);
        set_aside(*segment);
    }
    return mode == RepairMode::dry_run ? report_ : finish();
}

bool Maintenance::may_touch(const Segment& segment) {
    const bool allowed = segment.is_sealed() || writers_ == Writers::stopped;
    if (!allowed) ++report_.files_skipped;
    return allowed;
}

void Maintenance::replace(const std::vector<SharedSegment>& inputs, const RecordVisitor& keeps) {
    copy(inputs, keeps, OnDamage::give_up);
    for (const SharedSegment& input : inputs) remove(*input);
}

void Maintenance::copy(const std::vector<SharedSegment>& inputs, const RecordVisitor& keeps, OnDamage on_damage) {
    // What was compressed stays so, even when the operator names the store without its config.
    Codec codec = settings_.codec;
    Range steps;
    for (const SharedSegment& input : inputs) {
        if (codec == Codec::none) codec = input->name().codec;
        steps.include(input->summary().steps);
    }
    const SegmentName name{origin_of(std::ranges::max(inputs, {}, origin_of)), random_word(), codec};
    common::Rewrite rewrite(*markers_, {name.seed(), steps.first, steps.last}, location_);
    for (const SharedSegment& input : inputs) {
        const SegmentName& old = input->name();
        rewrite.require_input(old.seed(), old.revision != 0, [&] { return markers_->has(old.text()); });
    }
    const std::unique_ptr<Draft> draft = volume_.create(name);
    SegmentBuilder builder(name, *draft);
    const Result<void> whole = walk_versions(Catalog(inputs), {}, Payloads::read, settings_.helped,
                                             [&](const StoredRecord& record, Origin origin) {
                                                 if (!keeps(record)) return true;
                                                 builder.continue_from(origin);
                                                 builder.add(record);
                                                 return true;
                                             });
    if (on_damage == OnDamage::give_up) whole.value();
    if (builder.entries().size() == 0) return;
    const SegmentName sealed = builder.finish();
    const auto withdraw = [&] {
        volume_.remove(sealed);
        volume_.sync();
    };
    rewrite.publish([&] { report_.bytes_added += draft->publish(sealed); }, withdraw);
    ++report_.files_added;
    outputs_.insert(name.seed());
}

void Maintenance::set_aside(const Segment& segment) {
    const SegmentName& name = segment.name();
    if (volume_.rename_aside(name)) return;
    const std::shared_ptr<Source> source = segment.stored_source();
    const std::unique_ptr<Draft> draft = volume_.create({name.origin, random_word(), name.codec});
    std::vector<char> piece(std::size_t{8} << 20U);
    for (std::uint64_t at = 0; const std::size_t count = source->read(at, piece); at += count) {
        draft->append(std::span(piece).first(count));
    }
    draft->publish(name.set_aside());
    volume_.remove(name);
}

void Maintenance::remove(const Segment& segment) {
    report_.bytes_removed += guarded([&] { return segment.stored_size(); }).value_or(0);
    volume_.remove(segment.name());
    ++report_.files_removed;
}

Result<MaintenanceReport> Maintenance::finish() {
    volume_.sync();
    return outcome();
}

Result<MaintenanceReport> Maintenance::outcome() const {
    damage_.outcome().value();
    return report_;
}

} // namespace cairn::segment
