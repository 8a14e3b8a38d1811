#include "common/segment/backend.hpp"

#include "common/segment/survey.hpp"
#include "common/segment/walk.hpp"

namespace cairn::segment {

class SegmentBackend::SegmentView final : public kit::View {
public:
    SegmentView(std::shared_ptr<const Catalog> catalog, CursorPool& cursors)
        : catalog_(std::move(catalog)), cursors_(cursors) {}

    bool find(const Query& query, RecordSink& sink) override {
        return CursorPool::Loan(cursors_)->find(*catalog_, query, sink);
    }

private:
    std::shared_ptr<const Catalog> catalog_;
    CursorPool& cursors_;
};

SegmentBackend::SegmentBackend(const OpenContext& context, std::unique_ptr<Volume> volume, const Settings& settings)
    : Backend(context), volume_(std::move(volume)), settings_(settings), sources_(*volume_, location()),
      cursors_(settings.helped) {}

std::unique_ptr<kit::View> SegmentBackend::open_view() {
    return std::make_unique<SegmentView>(catalog(), cursors_);
}

Result<void> SegmentBackend::list(const Filter& filter, Payloads payloads, const RecordVisitor& visit) {
    if (filter.id) return CursorPool::Loan(cursors_)->list(*catalog(), filter, payloads, visit);
    return walk_versions(*catalog(), filter, payloads, settings_.helped,
                         [&](const StoredRecord& record, Origin) { return visit(record); });
}

Result<bool> SegmentBackend::exists() {
    if (survey(*volume_, location())) return true;
    const auto lock = lock_writing();
    return !own_segments().empty();
}

Result<void> SegmentBackend::refresh() {
    const auto lock = lock_writing();
    forget_listing();
    try_relist(); // An absent store is for the next Reader to report.
    return {};
}

Result<void> SegmentBackend::verify(const RecordVisitor& on_record, const DamageVisitor& on_damage) {
    release_readings(); // What is on disk counts, not what was cached.
    return verify_segments(catalog()->segments(), settings_.helped, on_record, on_damage);
}

/// REQUIRES: the writing hooks are locked out.
template <class Operation>
Result<MaintenanceReport> SegmentBackend::maintain(Writers writers, const Operation& operation) {
    const auto look = [this] {
        forget_listing();
        relist();
        return Listing{known_segments(), leftovers_, claims_};
    };
    auto report = guarded([&] { return operation(Maintenance(*volume_, location(), settings_, writers, look)); });
    forget_listing();
    return report;
}

template <class Operation>
Result<MaintenanceReport> SegmentBackend::change(const char* name, Writers writers, const Operation& operation) {
    const auto lock = lock_for_change(name);
    seal_own();
    auto report = maintain(writers, operation);
    // An event under way keeps this backend's own segment open, and out of reach.
    if (report && !own_segments().empty()) ++report->files_skipped;
    return report;
}

Result<MaintenanceReport> SegmentBackend::erase(std::span<const Filter> filters, Writers writers) {
    return change("erase from", writers, [&](Maintenance&& work) { return work.erase(filters); });
}

Result<MaintenanceReport> SegmentBackend::compact(Writers writers) {
    return change("compact", writers, [](Maintenance&& work) { return work.compact(); });
}

Result<MaintenanceReport> SegmentBackend::repair(Writers writers, RepairMode mode, const DamageVisitor& on_damage) {
    const auto lock = mode == RepairMode::dry_run ? lock_writing() : lock_for_change("repair");
    if (mode == RepairMode::apply) seal_own();
    known_.clear(); // The files may have been damaged since they were read.
    return maintain(writers, [&](Maintenance&& work) { return work.repair(mode, on_damage); });
}

void SegmentBackend::adopt(SharedSegment segment) {
    // Until the first Reader nothing is kept, so a process that only writes does not grow with its run.
    if (listed_) known_[segment->name().seed()] = std::move(segment);
    known_changed_ = true;
    note_commit();
}

SegmentName SegmentBackend::next_name() {
    last_generation_ = std::max(last_generation_, highest_listed_) + 1;
    return {{last_generation_, random_word()}, 0, settings_.codec};
}

std::shared_ptr<const Catalog> SegmentBackend::catalog() {
    if (stale_.load(std::memory_order_acquire)) {
        const auto lock = lock_writing();
        if (stale_) {
            if (!listed_) relist();
            if (known_changed_) shelved_ = std::make_shared<Catalog>(known_segments(), shelved_.get());
            known_changed_ = false;
            auto fresh = std::make_shared<const Catalog>(*shelved_, own_segments());
            const std::lock_guard pointer_lock(catalog_mutex_);
            catalog_ = std::move(fresh);
            stale_ = false;
        }
    }
    const std::lock_guard pointer_lock(catalog_mutex_);
    return catalog_;
}

std::optional<std::vector<SegmentName>> SegmentBackend::list_segments() {
    claims_ = {};
    auto names = survey(*volume_, location(), &claims_);
    if (!names) return names;
    std::erase_if(*names, [&](const SegmentName& name) { return is_own(name); });
    for (const SegmentName& name : *names) highest_listed_ = std::max(highest_listed_, name.origin.generation);
    return names;
}

/// False where there is no store.
bool SegmentBackend::try_relist() {
    constexpr int most_attempts = 20;
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
        const auto names = list_segments();
        if (!names && own_segments().empty()) return false;

        std::unordered_map<std::uint64_t, SharedSegment> found;
        leftovers_.clear();
        std::vector<std::pair<SegmentName, SharedSegment*>> unsealed;
        for (const SegmentName& name : names.value_or(std::vector<SegmentName>{})) {
            if (name.state == State::temporary || claims_.is_void(name.seed())) {
                leftovers_.push_back(name);
                continue;
            }
            SharedSegment& segment = found[name.seed()];
            if (const auto known = known_.find(name.seed()); known != known_.end()) segment = known->second;
            if (name.state != State::sealed) unsealed.emplace_back(name, &segment);
            else if (!segment || !segment->is_sealed()) segment = std::make_shared<Segment>(sources_, name);
        }
        // The helper does more by scanning segments of its own than by reading ahead in this thread's.
        const bool shared = settings_.helped && unsealed.size() > 1;
        share_out(unsealed.size(), shared, [&](std::size_t number) {
            const auto& [name, segment] = unsealed[number];
            *segment = Segment::scan(sources_, name, settings_.helped && !shared, *segment);
        });
        // If one has gone since the listing, its replacement may be missing from it.
        if (std::ranges::any_of(unsealed, [](const auto& scanned) { return !*scanned.second; })) continue;
        known_ = std::move(found);
        return listed_ = known_changed_ = true;
    }
    fail(io_error("read " + location() + ": its unsealed segments keep vanishing"));
}

void SegmentBackend::relist() {
    if (!try_relist()) fail(io_error("read " + location() + ": there is no store here; nothing has been saved to it"));
}

void SegmentBackend::forget_listing() {
    listed_ = false;
    note_commit();
    release_readings();
}

void SegmentBackend::release_readings() {
    sources_.clear();
    cursors_.clear();
}

std::vector<SharedSegment> SegmentBackend::known_segments() const {
    std::vector<SharedSegment> segments;
    segments.reserve(known_.size());
    for (const auto& [seed, segment] : known_) segments.push_back(segment);
    return segments;
}

} // namespace cairn::segment
