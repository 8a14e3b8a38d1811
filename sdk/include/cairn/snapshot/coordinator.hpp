// What an engine calls: add what has state, restore once, report each step, finish.
#pragma once

#include <cairn/snapshot/restore.hpp>
#include <cairn/snapshot/retention.hpp>

#include <atomic>
#include <chrono>
#include <deque>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <unordered_set>

namespace cairn {

/// The same on every rank.
struct SnapshotOptions {
    SaveOptions save = {};
    RestoreOptions restore = {};
    /// Rank 0 tells here what an operator should know, such as a snapshot that was passed over.
    std::function<void(std::string_view)> log = [](std::string_view line) { std::cerr << "cairn: " << line << '\n'; };
};

/// The same on every rank.
struct StepOutcome {
    bool saved = false;
    bool requested = false; ///< The save answered `request_save`: a job that was warned may now stop.
};

/// IOError if the stores lack an extension that `options` need.
inline Result<void> check_snapshot_support(const RecordBackend& backend, const SnapshotOptions& options) {
    return guarded([&] {
        const auto require = [](const RecordBackend& store, Extension extension, const std::string& what) {
            if (!store.supports(extension))
                fail(io_error(what + ", which the backend of " + store.traits().location + " lacks"));
        };
        for (const RecordBackend* store : {&backend, options.restore.backend ? &*options.restore.backend : &backend}) {
            require(*store, Extension::list, "snapshots need the 'list' extension");
            require(*store, Extension::exists, "snapshots need the 'exists' extension");
        }
        if (!options.save.keep) return;
        if (options.save.keep->empty()) fail(io_error("save.keep is empty, and would keep nothing"));
        require(backend, Extension::erase, "save.keep needs the 'erase' extension");
        require(backend, Extension::refresh, "save.keep needs the 'refresh' extension");
    });
}

/// Saves the participants of every rank as one snapshot, and restores them on any number of ranks.
///
/// `restore`, `step`, `save` and `finish` are collective: every rank makes the same calls with the same arguments. If
/// one fails on any rank, all get the same error. One thread at a time may call it, and one run at a time may use a
/// store. Nothing here throws.
class SnapshotCoordinator {
public:
    explicit SnapshotCoordinator(std::shared_ptr<RecordBackend> backend, SnapshotOptions options = {}, Ranks ranks = {})
        : backend_(std::move(backend)), options_(std::move(options)), ranks_(std::move(ranks)) {}

    /// The id names the state whichever rank holds it, so it must be unique over all ranks.
    /// A failure also fails every later save and restore, on all ranks, so it need not be checked here.
    Result<void> add(std::string id, Participant participant) {
        auto result = guarded([&] {
            const auto refuse = [&](const char* why) {
                fail(io_error("add the participant " + quote(id) + ": " + why));
            };
            if (id.starts_with(reserved_id_prefix)) refuse("ids that start with 'cairn::' are reserved");
            if (id.size() > max_id_size) refuse("an id has at most 65535 bytes");
            if (!participant.save || !participant.restore) refuse("it needs both a save and a restore function");
            if (ids_.contains(id)) refuse("that id is taken");
            manifest::add_to_roster(roster_, id);
            members_.push_back({std::move(id), std::move(participant)});
            ids_.insert(members_.back().id);
        });
        if (!result && setup_) setup_ = result;
        return result;
    }

    /// Gives every participant its saved state. `start` is where a fresh run begins.
    /// After a failure the states are in no known condition, and saves are refused until a restore succeeds.
    Result<Resumed> restore(Position start = {}) {
        return collectively([&](const detail::Collective& group) {
            restore_failed_ = true;
            check_setup(group);
            const Resumed resumed =
                detail::Restorer(*backend_, options_.restore, group, members_, options_.log).run(start);
            restore_failed_ = false;
            epoch_ = std::max(epoch_, resumed.epoch);
            last_attempt_.reset();
            position_ = resumed;
            unsaved_ = false;
            last_save_time_ = Clock::now();
            return resumed;
        });
    }

    /// Call it after each step, with the step and time just reached. It saves if the schedule says so.
    Result<StepOutcome> step(std::int64_t step, std::int64_t time) {
        return collectively([&](const detail::Collective& group) {
            const Position now{step, time};
            const Position previous = position_.value_or(Position{just_before(step), just_before(time)});
            position_ = now;
            unsaved_ = true;
            const Tick tick = agreed_tick(group, previous, now);
            if (!options_.save.schedule.due(tick)) return StepOutcome{};
            take_snapshot(group, now);
            return StepOutcome{true, tick.requested};
        });
    }

    /// Saves now, whatever the schedule.
    Result<void> save(std::int64_t step, std::int64_t time) {
        return collectively([&](const detail::Collective& group) { take_snapshot(group, {step, time}); });
    }

    /// Ends the run: saves its last step if the schedule wants that, and makes every save durable.
    Result<void> finish() {
        return collectively([&](const detail::Collective& group) {
            if (position_ && unsaved_) {
                Tick tick = agreed_tick(group, *position_, *position_);
                tick.end_of_run = true;
                if (options_.save.schedule.due(tick)) take_snapshot(group, tick.now);
            }
            settle(group);
        });
    }

    /// Asks every rank to save at the next step. Safe in a signal handler and from any thread.
    /// False, and without effect, unless the schedule includes Manual.
    bool request_save() noexcept {
        if (!options_.save.schedule.takes_requests()) return false;
        request_ = true;
        return true;
    }

private:
    using Clock = std::chrono::steady_clock;
    static_assert(std::atomic<bool>::is_always_lock_free);

    /// A relaxed save that may not be durable yet. Here `records` counts only this rank's.
    struct Unsettled : Snapshot {
        Result<void> so_far = {}; ///< The backend reports a deferred error only once, perhaps before `settle` asks.
    };

    template <class Body, class Value = std::invoke_result_t<Body, const detail::Collective&>>
    Result<Value> collectively(Body body) {
        return guarded([&] { return body(detail::Collective(ranks_)); });
    }

    static std::int64_t just_before(std::int64_t value) {
        return value == std::numeric_limits<std::int64_t>::min() ? value : value - 1;
    }

    void check_setup(const detail::Collective& group) const {
        group.together([&] {
            setup_.value();
            if (!backend_) fail(io_error("the coordinator was given no backend"));
            check_snapshot_support(*backend_, options_).value();
        });
    }

    /// The request and the clock travel in one number, so that a step costs at most one collective call.
    Tick agreed_tick(const detail::Collective& group, Position previous, Position now) {
        if (!options_.save.schedule.needs_agreement()) return {previous, now};
        constexpr std::int64_t request_bit = std::int64_t{1} << 62;
        const auto waited = std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - last_save_time_);
        const std::int64_t agreed = group.maximum(waited.count() + (request_.exchange(false) ? request_bit : 0));
        request_pending_ = request_pending_ || agreed >= request_bit;
        return {previous, now, std::chrono::milliseconds(agreed % request_bit), request_pending_};
    }

    void take_snapshot(const detail::Collective& group, Position now) {
        position_ = now;
        unsaved_ = true;
        check_setup(group);
        const Position leader{group.from(0, now.step), group.from(0, now.time)};
        group.together([&] {
            if (restore_failed_) fail(io_error("save to " + backend_->traits().location + ": the restore had failed"));
            if (now == leader) return;
            fail(io_error("save step " + std::to_string(now.step) + " at " + format_timestamp(now.time) +
                          ": rank 0 is at step " + std::to_string(leader.step) + ", " + format_timestamp(leader.time)));
        });
        // Only a settled save shows an id on two ranks, which must not wait for the end of the run.
        if (unsettled_ && (options_.save.keep || has_new_ids(group, *unsettled_))) settle(group);
        // Writing a step again, or an earlier one, is a rerun: under the same epoch a kill would leave a mix of both.
        if (!last_attempt_ || now.step <= *last_attempt_) begin_run(group, now);
        last_attempt_ = now.step;

        const Snapshot snapshot{{epoch_, now.step}, now.time, ranks_.size, {}, members_.size()};
        const bool strict = options_.save.durability == Durability::strict;
        group.together([&] {
            Result<void> written = write_event(snapshot);
            // Also after a failure, whose deferred errors would otherwise fail the next try.
            const Result<void> durable = strict || !written ? finalize() : Result<void>{};
            if (!written && !durable && unsettled_) written.error().message += "; " + durable.error().message;
            return written ? durable : written;
        });
        unsaved_ = request_pending_ = false;
        if (strict) confirm(group, snapshot);
        else unsettled_ = {snapshot};
        last_save_time_ = Clock::now();
    }

    void begin_run(const detail::Collective& group, Position now) {
        std::int64_t epoch = 0;
        group.on_leader([&] {
            epoch = next_epoch();
            // A lone rank's first event, if it is whole or absent, says as much.
            if (ranks_.size > 1 || !backend_->traits().capabilities.has(Capability::atomic))
                write_note(manifest::run_id, {{epoch, now.step}, now.time});
        });
        epoch_ = group.from(0, epoch);
    }

    std::int64_t next_epoch() const {
        std::int64_t highest = epoch_;
        if (backend_->exists().value()) {
            // Damage must not stop a run that an operator has started from an earlier step because of it.
            detail::Catalog catalog(*backend_, detail::Catalog::OnDamage::note);
            catalog.refresh();
            const std::string first = manifest::id_of(0);
            for (const std::string_view id : {manifest::run_id, std::string_view(first), manifest::completion_id}) {
                catalog.each({id}, Payloads::skip,
                             [&](const StoredRecord& record) { highest = std::max(highest, record.checkpoint_epoch); });
            }
        }
        if (highest == std::numeric_limits<std::int64_t>::max()) {
            fail(corrupted("save to " + backend_->traits().location + ": a manifest has the highest possible epoch"));
        }
        const auto today = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
        return std::max<std::int64_t>(highest + 1, today.time_since_epoch().count());
    }

    static RecordView record_in(const Snapshot& snapshot, std::string_view id, std::span<const char> payload) {
        return {id, snapshot.step, snapshot.time, payload, snapshot.epoch};
    }

    Result<void> write_event(const Snapshot& snapshot) {
        return backend_->with_writer(std::chrono::system_clock::now(), options_.save.durability, [&](Writer& writer) {
            writer.write(record_in(snapshot, manifest::roster_id_of(ranks_.rank), roster_)).value();
            manifest::Manifest written{ranks_.rank, ranks_.size, snapshot.records};
            std::vector<char> scratch;
            for (const detail::Member& member : members_) {
                const std::span<const char> state = capture(member, scratch);
                writer.write(record_in(snapshot, member.id, state)).value();
                written.bytes += state.size();
            }
            writer.write(record_in(snapshot, manifest::id_of(ranks_.rank), manifest::encode(written))).value();
        });
    }

    static std::span<const char> capture(const detail::Member& member, std::vector<char>& scratch) {
        try {
            scratch.clear();
            return member.participant.save(scratch);
        } catch (...) {
            detail::blame("save", member.id);
        }
    }

    void write_note(std::string_view id, const Snapshot& snapshot) {
        const auto write = [&](Writer& writer) {
            return writer.write(record_in(snapshot, id, manifest::encode({0, ranks_.size})));
        };
        backend_->with_writer(std::chrono::system_clock::now(), Durability::relaxed, write).value();
        finalize().value();
    }

    Result<void> finalize() {
        Result<void> durable = finalize_all(*backend_);
        if (!durable && unsettled_) unsettled_->so_far = durable;
        return durable;
    }

    /// Waits for the last relaxed save.
    void settle(const detail::Collective& group) {
        const std::optional<Unsettled> snapshot = std::exchange(unsettled_, std::nullopt);
        if (!snapshot) return;
        group.together([&] { return finalize().and_then([&] { return snapshot->so_far; }); });
        confirm(group, *snapshot);
    }

    /// Whether rank 0 has yet to compare the ranks' ids, and can.
    bool has_new_ids(const detail::Collective& group, const Snapshot& snapshot) const {
        return ranks_.size > 1 && backend_->supports(Extension::refresh) && group.any(snapshot.records != checked_ids_);
    }

    /// REQUIRES: the snapshot is durable on every rank.
    void confirm(const detail::Collective& group, const Snapshot& snapshot) {
        // Without `refresh` rank 0 cannot see the others' ids. The snapshot stays unconfirmed, and a restore checks.
        if (ranks_.size > 1 && !backend_->supports(Extension::refresh)) return;
        const bool unchecked = has_new_ids(group, snapshot);
        group.on_leader([&] {
            if (unchecked) {
                detail::Catalog catalog(*backend_);
                catalog.refresh();
                catalog.require_distinct_ids(snapshot);
            }
            write_note(manifest::completion_id, snapshot);
            if (options_.save.keep) apply_retention(*options_.save.keep, snapshot);
        });
        checked_ids_ = snapshot.records;
    }

    void apply_retention(const RetentionPolicy& policy, const Snapshot& saved) const {
        const auto pruned = prune(*backend_, policy, {.read_latest = false});
        if (pruned) return;
        const std::string message = saved.name() + " is saved, but older ones stay: " + pruned.error().message;
        // Damage to what is old is no reason to stop a run that has just saved all it needs.
        if (pruned.error().kind != BackendError::Kind::Corrupted) fail(io_error(message));
        options_.log(message);
    }

    std::shared_ptr<RecordBackend> backend_;
    SnapshotOptions options_;
    Ranks ranks_;

    std::deque<detail::Member> members_;
    std::unordered_set<std::string_view> ids_; // These point into `members_`.
    std::string roster_;
    Result<void> setup_;
    std::optional<std::uint64_t> checked_ids_; // How many of `members_` are known to be on no other rank.
    bool restore_failed_ = false;

    std::int64_t epoch_ = 0;
    std::optional<Position> position_;
    std::optional<std::int64_t> last_attempt_; // The last step that was written under `epoch_`, in whole or in part.
    std::optional<Unsettled> unsettled_;
    bool unsaved_ = false;

    Clock::time_point last_save_time_ = Clock::now();
    std::atomic<bool> request_ = false;
    bool request_pending_ = false;
};

} // namespace cairn
