#include "common/parts/backend.hpp"

#include "common/format_marker.hpp"

namespace cairn::parts {

class Backend::Snapshot final : public kit::View {
public:
    Snapshot(Backend& backend, std::shared_ptr<Listing> listing, common::Batch pending)
        : backend_(backend), listing_(std::move(listing)), pending_(std::move(pending)) {}

    bool find(const Query& query, RecordSink& sink) override {
        return noticing_removals([&] {
            const auto [stored, extent] = listing_->find(query);
            const auto best = stored ? std::optional(kit::moment_of(stored->record)) : std::nullopt;
            for (const DamagedPart& damaged : extent->damaged) {
                if (damaged.could_win(query, best) && damaged.could_win(query, pending_.best(query))) {
                    fail(corrupted(damaged.message));
                }
            }
            if (pending_.find(query, best, sink)) return true;
            if (stored) extent->index->read(*stored, sink);
            return stored.has_value();
        });
    }

    /// Visits all that is whole, then raises Corrupted if there was damage.
    void walk(const Filter& filter, Payloads payloads, const RecordVisitor& visit, const DamageVisitor& on_damage) {
        Result<void> damage;
        const auto note = [&](const std::string& message, const StoredRecord* lost) {
            if (damage) damage = corrupted(message);
            if (on_damage) on_damage({message, lost});
        };
        const Index::Extent& extent =
            *noticing_removals([&] { return &listing_->covering(filter.first_step, filter.last_step); });
        Record whole;
        RecordFiller filler(whole);
        const bool finished = extent.each(filter, [&](const Version& version) {
            if (pending_.holds(version.record)) return true;
            if (payloads == Payloads::skip) return visit(version.record);
            const Result<void> read = guarded([&] { noticing_removals([&] { extent.index->read(version, filler); }); });
            if (read) return visit(RecordView(whole));
            if (read.error().kind != BackendError::Kind::Corrupted) read.value();
            note(read.error().message, &version.record);
            return true;
        });
        if (!finished || !pending_.list(filter, payloads, visit)) return;
        for (const DamagedPart& damaged : extent.damaged) {
            if (damaged.part.may_have(filter.first_step, filter.last_step)) note(damaged.message, nullptr);
        }
        damage.value();
    }

private:
    /// Another process may have replaced a part. This Reader then fails, but the next one looks again.
    template <class Read> auto noticing_removals(const Read& read) -> decltype(read()) {
        try {
            return read();
        } catch (const RaisedError& raised) {
            if (raised.error().kind == BackendError::Kind::IOError) backend_.refresh().value();
            throw;
        }
    }

    Backend& backend_;
    std::shared_ptr<Listing> listing_;
    common::Batch pending_;
};

Backend::Backend(const OpenContext& context, std::unique_ptr<Storage> storage)
    : kit::Backend(context), storage_(std::move(storage)), batcher_(common::BatchLimits::from(context), *this) {}

std::optional<std::vector<Part>> Backend::list_in_order() {
    // A listing that races a compaction can miss both the new part and those that it replaces. So list until no part
    // has gone since the time before.
    constexpr int attempts = 100;
    std::vector<Part> before;
    for (int attempt = 0; attempt < attempts; ++attempt) {
        auto parts = storage_->list();
        if (!parts) return parts;
        std::ranges::sort(*parts, {}, &Part::key);
        if (attempt > 0 && std::ranges::includes(*parts, before, {}, &Part::key, &Part::key)) {
            if (!parts->empty()) note_sequence(parts->back().key.sequence);
            return parts;
        }
        before = std::move(*parts);
    }
    fail(io_error("list " + location() + ": its parts keep being removed"));
}

void Backend::note_sequence(std::uint64_t sequence) {
    std::uint64_t known = highest_sequence_;
    while (!highest_sequence_.compare_exchange_weak(known, std::max(known, sequence))) {
    }
}

common::Claims Backend::read_markers() {
    common::Claims claims;
    for (const std::string& name : storage_->names()) {
        if (!claims.note(name)) common::refuse_other_format(name, format_version, location());
    }
    return claims;
}

Survey Backend::survey() {
    // The claims first: one that has gone by then has left its part for the listing to find.
    Survey found{.claims = read_markers()};
    const auto parts = list_in_order();
    if (!parts) fail(io_error("read from " + location() + ": there is no such store"));
    for (const Part& part : *parts)
        (found.claims.is_void(part.key.tag) ? found.void_parts : found.parts).push_back(part);
    return found;
}

Site Backend::site() {
    return {*storage_, location(), [this] { return survey(); }};
}

std::vector<Part> Backend::published_parts() {
    std::vector<Part> parts = survey().parts;
    std::erase_if(parts, [&](const Part& part) { return part.key == unpublished_; });
    return parts;
}

Backend::Snapshot Backend::snapshot() {
    const std::lock_guard lock(mutex_);
    if (stale_) {
        std::vector<Part> parts = published_parts();
        if (!listing_ || listing_->parts() != parts) {
            listing_ = std::make_shared<Listing>(*storage_, std::move(parts), listing_.get());
        }
        stale_ = false;
    }
    return {*this, listing_, pending_};
}

std::unique_ptr<kit::View> Backend::open_view() {
    return std::make_unique<Snapshot>(snapshot());
}

void Backend::take_over() {
    if (batcher_.pending().size() > 0) writing_process_.require(location());
    writing_process_ = {};
}

void Backend::begin_event() {
    take_over();
    if (created_) return;
    read_markers();
    if (!list_in_order()) storage_->create();
    before_first_event();
    created_ = true;
}

void Backend::write_record(const RecordView& record) {
    if (writing_process_.is_another()) fail(inherited_writer(location()));
    batcher_.add(record);
}

void Backend::commit_event(Durability durability) {
    if (writing_process_.is_another()) fail(inherited_writer(location()));
    batcher_.commit(durability);
    const std::lock_guard lock(mutex_);
    pending_ = batcher_.pending().size() > 0 ? batcher_.pending() : common::Batch{};
}

void Backend::make_durable() {
    // Stored by the child of a fork too, the parent's commits would outrank its later ones.
    if (!writing_process_.is_another()) batcher_.flush();
}

void Backend::append(const common::Batch& batch) {
    if (!draft_) {
        const auto now = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
        const Key key = new_key(std::max<std::uint64_t>(std::max<std::int64_t>(now, 0), highest_sequence_ + 1));
        draft_ = ProcessLocal<Draft>(new Draft(*storage_, key));
        const std::lock_guard lock(mutex_);
        unpublished_ = key;
    }
    draft_->append(batch.columns(), batch.size());
}

void Backend::publish() {
    MaintenanceReport uncounted;
    const Part part = draft_->finish(uncounted);
    draft_.reset();

    const std::lock_guard lock(mutex_);
    note_sequence(part.key.sequence);
    pending_ = {};
    unpublished_.reset();
    if (std::exchange(stale_, true)) return;
    std::vector<Part> parts = listing_->parts();
    parts.insert(std::ranges::lower_bound(parts, part.key, {}, &Part::key), part);
    listing_ = std::make_shared<Listing>(*storage_, std::move(parts), listing_.get());
    stale_ = false;
}

Result<void> Backend::list(const Filter& filter, Payloads payloads, const RecordVisitor& visit) {
    snapshot().walk(filter, payloads, visit, {});
    return {};
}

Result<bool> Backend::exists() {
    read_markers();
    return storage_->list().has_value();
}

Result<void> Backend::refresh() {
    const std::lock_guard lock(mutex_);
    stale_ = true;
    return {};
}

Result<void> Backend::verify(const RecordVisitor& on_record, const DamageVisitor& on_damage) {
    // A listing of its own, so that nothing comes from a cache.
    std::unique_lock lock(mutex_);
    Snapshot fresh(*this, std::make_shared<Listing>(*storage_, published_parts(), nullptr), pending_);
    lock.unlock();
    const auto without_payload = [&](StoredRecord record) {
        record.payload = {};
        return on_record(record);
    };
    fresh.walk({}, Payloads::read, without_payload, on_damage);
    return {};
}

template <class Change> MaintenanceReport Backend::maintain(const char* operation, const Change& change) {
    const auto no_commits = lock_for_change(operation);
    make_durable();
    Result<MaintenanceReport> report = guarded([&] { return change(site()); });
    refresh().value();
    return report.value();
}

Result<MaintenanceReport> Backend::erase(std::span<const Filter> filters, Writers writers) {
    // This backend's own part under way is not a leftover.
    return maintain("erase from", [&](const Site& site) {
        return erase_from(site, filters, draft_ ? Writers::may_be_running : writers);
    });
}

Result<MaintenanceReport> Backend::compact(Writers writers) {
    return maintain("compact",
                    [&](const Site& site) { return merge_small(site, draft_ ? Writers::may_be_running : writers); });
}

MaintenanceReport Backend::repair_with(RepairMode mode, const DamageVisitor& on_damage, const SetAside& set_aside) {
    const auto work = [&](const Site& site) { return replace_damaged(site, mode, on_damage, set_aside); };
    return mode == RepairMode::dry_run ? work(site()) : maintain("repair", work);
}

} // namespace cairn::parts
