// The `s3` plugin: segments as objects. Commits gather in a batch, and one batch at a time uploads in the background.
#include "common/at_exit.hpp"
#include "common/batcher.hpp"
#include "common/overlay.hpp"
#include "common/segment/backend.hpp"
#include "s3/options.hpp"
#include "s3/prefix.hpp"

namespace cairn::s3 {

namespace {

using namespace std::chrono_literals;
using common::Batch;
using segment::SegmentName;

constexpr std::uint64_t compacted_size = 256 << 20;
// The fetchers already work beside the caller, and a helper that spins would take their core.
constexpr bool helped = false;

/// A segment that is being made of batches.
class BatchWriter {
public:
    BatchWriter(Prefix& prefix, const SegmentName& name)
        : draft_(prefix.create(name)), builder_(name.in_state(segment::State::temporary), *draft_) {}

    void add(const Batch& batch) {
        for (std::size_t row = 0; row < batch.size(); ++row) builder_.add(batch.columns().record(row));
    }

    SegmentName publish() {
        builder_.end_event();
        const SegmentName sealed = builder_.finish();
        draft_->publish(sealed);
        return sealed;
    }

private:
    std::unique_ptr<segment::Draft> draft_;
    segment::SegmentBuilder builder_;
};

/// Doing it again makes the same object, so a try whose outcome is unknown can be repeated.
SegmentName upload_whole(Prefix& prefix, SegmentName name, const Batch& batch) {
    name.state = segment::State::sealed;
    for (std::size_t row = 0; row < batch.size(); ++row) {
        const RecordView record = batch.columns().record(row);
        name.summary.steps.include({record.time_step, record.time_step});
        name.summary.times.include({record.simulation_timestamp, record.simulation_timestamp});
        name.summary.reserved_ids |= segment::reserved_bits(record.id, segment::hash_id(record.id));
    }
    BatchWriter writer(prefix, name);
    writer.add(batch);
    return writer.publish();
}

/// The commits that are in no object yet.
struct Unstored {
    Batch uploading;
    Batch gathering;
    std::uint64_t objects_stored = 0;
};

class OverlaidView final : public kit::View {
public:
    OverlaidView(Unstored unstored, std::unique_ptr<View> stored)
        : unstored_(std::move(unstored)), stored_(std::move(stored)) {}

    bool find(const Query& query, RecordSink& sink) override {
        const auto earlier = unstored_.uploading.best(query);
        auto best = unstored_.gathering.best(query);
        if (!best || (earlier && std::is_gt(kit::compare_candidates(query, *earlier, *best)))) best = earlier;
        const auto find_stored = [&](RecordSink& into) { return stored_->find(query, into); };
        return common::find_unless_beaten(query, best, sink, find_stored) ||
               unstored_.gathering.find(query, earlier, sink) || unstored_.uploading.find(query, std::nullopt, sink);
    }

private:
    Unstored unstored_;
    std::unique_ptr<View> stored_;
};

class S3Backend final : public segment::SegmentBackend, private common::BatchSink {
public:
    static PluginInfo plugin_info() {
        return {.name = "s3",
                .summary = "Checksummed segments as objects in S3, or in any service like it",
                .capabilities = {Capability::persistent, Capability::atomic, Capability::checksummed,
                                 Capability::snapshot_readers, Capability::multi_process},
                .max_payload = std::uint64_t{1} << 40U,
                .options = common::BatchLimits::after(declared_options())};
    }

    explicit S3Backend(const OpenContext& context)
        : SegmentBackend(context, std::make_unique<Prefix>(connection_options(context), context.size("cache_size")),
                         {compacted_size, segment::codec_named(context.text("compression")), helped}),
          limits_(common::BatchLimits::from(context)), batcher_(limits_, *this) {}

    Result<void> list(const Filter& filter, Payloads payloads, const RecordVisitor& visit) override {
        store_before_walk();
        return SegmentBackend::list(filter, payloads, visit);
    }

    Result<void> verify(const RecordVisitor& on_record, const DamageVisitor& on_damage) override {
        store_before_walk();
        prefix().drop_cache();
        return SegmentBackend::verify(on_record, on_damage);
    }

private:
    /// The batch in the background. It stays until it is stored, and nothing later is published before that.
    struct Flight {
        SegmentName name;
        Batch batch;
        std::future<SegmentName> attempt = {}; // Not valid between a failure and the next try.
        std::optional<BackendError> unreported = {};
    };

    Prefix& prefix() const { return static_cast<Prefix&>(volume()); }

    /// All of this backend's have one writer, so that a reader can tell which object follows which.
    SegmentName next_object() {
        SegmentName name = next_name();
        name.origin.writer = writer_;
        return name;
    }

    void begin_event() override {
        prefix().bucket().require_own_process();
        if (timer_) return;
        survey_for_writing();
        prefix().count_as_store();
        release_readings();
        finalize_at_exit(weak_from_this(), log());
        const SignalsBlocked blocked;
        timer_.reset(new std::jthread([this](const std::stop_token& stop) { flush_by_age(stop); }));
    }

    void write_record(const RecordView& record) override {
        prefix().bucket().require_own_process();
        caller_waits_ = false;
        batcher_.add(record);
    }

    void commit_event(Durability durability) override {
        prefix().bucket().require_own_process();
        caller_waits_ = durability == Durability::strict;
        tend_flight();
        if (caller_waits_) await_flight();
        if (flight_ && flight_->unreported) {
            fail(io_error("commit to " + location() +
                          ": earlier commits are not stored yet, and are being sent again: " +
                          std::exchange(flight_->unreported, std::nullopt)->message));
        }
        batcher_.commit(durability);
        const std::lock_guard lock(unstored_mutex_);
        unstored_.gathering = batcher_.pending().size() > 0 ? batcher_.pending() : Batch{};
    }

    void discard_event() override { batcher_.discard(); }

    void make_durable() override {
        if (prefix().bucket().is_inherited()) return; // The commits are the parent's to store.
        await_flight();
        caller_waits_ = true;
        batcher_.flush();
    }

    void store_before_walk() {
        const auto lock = lock_writing();
        make_durable();
    }

    std::unique_ptr<kit::View> open_view() override {
        const auto unstored_now = [&] {
            const std::lock_guard lock(unstored_mutex_);
            return unstored_;
        };
        // An object that arrives in between may hold later commits, which the batches must not outrank.
        while (true) {
            Unstored unstored = unstored_now();
            std::unique_ptr<kit::View> stored = SegmentBackend::open_view();
            if (unstored.uploading.size() + unstored.gathering.size() == 0) return stored;
            if (unstored.objects_stored != unstored_now().objects_stored) continue;
            return std::make_unique<OverlaidView>(std::move(unstored), std::move(stored));
        }
    }

    std::vector<segment::SharedSegment> own_segments() override { return {}; }
    bool is_own(const SegmentName& name) const override { return flight_ && flight_->name.seed() == name.seed(); }
    void seal_own() override { make_durable(); }

    // Only the next call tells whether a batch is a whole object, so each is held until then.
    void append(const Batch& batch) override {
        if (held_.size() > 0) {
            await_flight();
            if (!oversized_) oversized_.emplace(prefix(), next_object());
            oversized_->add(held_);
        }
        held_ = batch;
    }

    void publish() override {
        await_flight();
        const Batch batch = std::exchange(held_, {});
        if (oversized_) {
            // Its start has left memory, so it could be neither read nor sent again: the caller has to wait.
            oversized_->add(batch);
            note_stored(oversized_->publish(), unstored_.gathering);
            oversized_.reset();
        } else if (caller_waits_) {
            note_stored(upload_whole(prefix(), next_object(), batch), unstored_.gathering);
        } else {
            Flight flight{next_object(), batch};
            launch(flight);
            flight_ = std::move(flight);
            const std::lock_guard lock(unstored_mutex_);
            unstored_.uploading = batch;
            unstored_.gathering = {};
        }
    }

    void abandon() noexcept override {
        held_ = {};
        oversized_.reset();
    }

    void note_stored(const SegmentName& sealed, Batch& shown) {
        adopt(std::make_shared<segment::Segment>(sources(), sealed));
        const std::lock_guard lock(unstored_mutex_);
        shown = {};
        ++unstored_.objects_stored;
    }

    void launch(Flight& flight) {
        flight.attempt = uploader_.submit(
            [&to = prefix(), name = flight.name, batch = flight.batch] { return upload_whole(to, name, batch); });
    }

    void land_flight() {
        note_stored(flight_->attempt.get(), unstored_.uploading);
        if (flight_->unreported) log()("stored after all, though a try had failed: " + flight_->unreported->message);
        flight_.reset();
    }

    /// Takes note of a try that has ended, and starts another if it failed.
    void tend_flight() {
        if (flight_ && flight_->attempt.valid() && flight_->attempt.wait_for(0s) == std::future_status::ready) {
            if (auto landed = guarded([&] { land_flight(); }); !landed) flight_->unreported = std::move(landed.error());
        }
        if (flight_ && !flight_->attempt.valid()) launch(*flight_);
    }

    void await_flight() {
        tend_flight();
        if (flight_) land_flight();
    }

    /// The batcher notices age only at a commit, and an engine may compute for hours after its last one.
    void flush_by_age(const std::stop_token& stop) {
        std::mutex idle;
        std::unique_lock asleep(idle);
        std::condition_variable_any stopped;
        const auto period = std::clamp<std::chrono::milliseconds>(limits_.age, 50ms, 24h);
        while (!stopped.wait_for(asleep, stop, period, [&] { return stop.stop_requested(); })) {
            const auto lock = lock_writing();
            // What fails here is still pending, and the next flush reports it.
            guarded([&] {
                tend_flight();
                caller_waits_ = false;
                if (!flight_) batcher_.flush();
            });
        }
    }

    std::uint64_t writer_ = segment::random_word();
    common::BatchLimits limits_;
    common::Batcher batcher_;
    bool caller_waits_ = false;
    Batch held_;
    std::optional<BatchWriter> oversized_; // An event that has outgrown the batch.
    std::optional<Flight> flight_;

    std::mutex unstored_mutex_;
    Unstored unstored_;

    Workers uploader_{1};
    ProcessLocal<std::jthread> timer_;
};

} // namespace

} // namespace cairn::s3

CAIRN_EXPORT_PLUGIN(cairn::s3::S3Backend)
