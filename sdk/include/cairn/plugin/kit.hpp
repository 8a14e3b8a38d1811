// The rules that every backend needs, written once. An author supplies the storage.
#pragma once

#include <cairn/plugin/options.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace cairn::kit {

/// The storage behind one Reader. The kit has tested the scope, and keeps the backend alive.
class View {
public:
    virtual ~View() = default;
    /// Hands the winning record to `sink`. False if the store was read and has no match.
    virtual bool find(const Query& query, RecordSink& sink) = 0;
    /// Teardown that can fail.
    virtual void close() {}
};

/// A RecordBackend that keeps the in-flight slot, the life of a Writer, deferred errors, limits, epochs, read-only
/// mode and scopes, and calls six hooks for the rest.
///
/// A hook fails by throwing: `fail(corrupted(...))`, `value()` on a failed Result, or any exception, which becomes
/// IOError. Extensions may do the same; override those that you have, in public.
///
/// The five writing hooks are called one at a time. `open_view`, Views and extensions run on any thread, beside them.
class Backend : public RecordBackend, public std::enable_shared_from_this<Backend> {
public:
    explicit Backend(const OpenContext& context) : Backend(context, context.traits()) {}
    /// For a backend whose traits depend on its options or its child.
    Backend(const OpenContext& context, BackendTraits traits)
        : traits_(std::move(traits)), log_(context.log()), read_only_(context.read_only()) {}

    Result<std::unique_ptr<Writer>> writer(std::chrono::system_clock::time_point epoch, Durability durability) final;
    Result<std::unique_ptr<Reader>> reader(IdPredicate scope) final;
    FinalizeResult finalize() final;
    const BackendTraits& traits() const final { return traits_; }

    /// A Reader on a scope in its C form, which the plugin adapter uses to spare a copy of each id.
    std::unique_ptr<Reader> reader_within(cairn_scope scope);

protected:
    /// Starts an event, and creates the store if there is none. Engines call this once per record, so keep it cheap.
    virtual void begin_event() = 0;
    /// Adds a record, which is within the limits and has its epoch. Its bytes are gone after the call.
    virtual void write_record(const RecordView& record) = 0;
    /// Makes the event visible to new Views. If strict, also makes it and all earlier ones durable.
    virtual void commit_event(Durability durability) = 0;
    /// Forgets the event. Called in place of `commit_event`, and after `write_record` or `commit_event` has failed.
    virtual void discard_event() = 0;
    /// Makes all committed events durable, for `finalize`. An event may be under way, or the store not yet made.
    virtual void make_durable() = 0;
    /// What a new Reader sees. An absent store is IOError. Engines call this once per id, so keep it cheap.
    virtual std::unique_ptr<View> open_view() = 0;

    /// Notes that records already committed may not be stored. Strict commits fail until `finalize` has returned it.
    /// Any thread may call this.
    void defer(BackendError error) noexcept {
        const std::lock_guard lock(deferred_mutex_);
        has_deferred_ = true; // Fails the next finalize even if there is no memory to say why.
        guarded([&] { deferred_.push_back(std::move(error)); });
    }

    /// Keeps the writing hooks out, for code that shares state with them.
    [[nodiscard]] std::unique_lock<std::mutex> lock_writing() { return std::unique_lock(write_mutex_); }

    /// The same, for an extension that changes the store. Raises IOError if it is read-only.
    [[nodiscard]] std::unique_lock<std::mutex> lock_for_change(const char* operation) {
        if (read_only_) fail(refusal(operation, "it was opened read-only"));
        return lock_writing();
    }

    const std::string& location() const { return traits_.location; }
    const Log& log() const { return log_; }

private:
    class EventWriter;
    class ScopedReader;

    Failure refusal(const std::string& operation, const std::string& cause) const {
        return io_error(operation + " " + location() + ": " + cause);
    }

    void refuse_if_deferred() {
        if (!has_deferred_) return;
        const std::lock_guard lock(deferred_mutex_);
        fail(refusal("commit to", "earlier commits may not be stored, and finalize() has yet to report it" +
                                      (deferred_.empty() ? "" : ": " + deferred_.front().message)));
    }

    std::string dropped_message(std::uint64_t records) const {
        return "write to " + location() +
               ": a Writer was dropped without commit(); records discarded: " + std::to_string(records);
    }

    BackendTraits traits_;
    Log log_;
    bool read_only_;

    std::mutex write_mutex_;
    bool in_flight_ = false;
    std::uint64_t dropped_records_ = 0;

    std::mutex deferred_mutex_;
    std::atomic<bool> has_deferred_ = false;
    std::vector<BackendError> deferred_;
};

class Backend::EventWriter final : public Writer {
public:
    EventWriter(std::shared_ptr<Backend> backend, std::int64_t epoch, Durability durability)
        : backend_(std::move(backend)), epoch_(epoch), durability_(durability) {}
    EventWriter(const EventWriter&) = delete;
    EventWriter& operator=(const EventWriter&) = delete;

    ~EventWriter() override {
        if (!holds_slot_) return;
        const bool unnoticed = !failure_ && records_ > 0;
        if (unnoticed) guarded([&] { backend_->log_(backend_->dropped_message(records_)); });
        const std::lock_guard lock(backend_->write_mutex_);
        if (unnoticed) backend_->dropped_records_ += records_;
        abandon();
    }

    void begin() {
        const auto lock = backend_->lock_for_change("write to");
        if (backend_->in_flight_) {
            fail(backend_->refusal("write to", "only a single Writer may be in flight; commit or destroy the other"));
        }
        backend_->begin_event();
        backend_->in_flight_ = holds_slot_ = true;
    }

    Result<void> write(RecordView record) override {
        return guarded([&]() -> Result<void> {
            if (!holds_slot_) return ended("write to");
            if (!failure_) add(record);
            if (failure_) return Failure(*failure_);
            return {};
        });
    }

    Result<void> commit() override {
        if (!holds_slot_) return guarded([&]() -> Result<void> { return ended("commit to"); });
        const std::lock_guard lock(backend_->write_mutex_);
        auto result = guarded([&] {
            if (failure_) fail(Failure(*failure_));
            if (durability_ == Durability::strict) backend_->refuse_if_deferred();
            backend_->commit_event(durability_);
        });
        if (!result) {
            abandon();
            return result;
        }
        backend_->in_flight_ = holds_slot_ = false;
        // Work in the background may have failed while the hook waited for it.
        if (durability_ == Durability::strict) return guarded([&] { backend_->refuse_if_deferred(); });
        return result;
    }

    void discard() noexcept override {
        if (!holds_slot_) return;
        const std::lock_guard lock(backend_->write_mutex_);
        abandon();
    }

private:
    void add(RecordView& record) noexcept {
        try {
            check_size("an id", record.id.size(), max_id_size);
            check_size("a payload", record.payload.size(), backend_->traits_.max_payload);
            if (record.checkpoint_epoch == 0) record.checkpoint_epoch = epoch_;
            const std::lock_guard lock(backend_->write_mutex_);
            backend_->write_record(record);
            ++records_;
        } catch (...) {
            failure_ = current_error();
        }
    }

    void check_size(const char* what, std::uint64_t size, std::uint64_t limit) const {
        if (size <= limit) return;
        fail(backend_->refusal("write to", std::string(what) + " of " + std::to_string(size) +
                                               " bytes is over the limit of " + std::to_string(limit)));
    }

    /// REQUIRES: the write mutex is held.
    void abandon() noexcept {
        if (auto result = guarded([&] { backend_->discard_event(); }); !result) {
            backend_->defer(std::move(result.error()));
        }
        backend_->in_flight_ = holds_slot_ = false;
    }

    Failure ended(const char* operation) const { return backend_->refusal(operation, "this Writer's event has ended"); }

    std::shared_ptr<Backend> backend_;
    std::int64_t epoch_;
    Durability durability_;
    bool holds_slot_ = false;
    std::uint64_t records_ = 0;
    std::optional<BackendError> failure_;
};

class Backend::ScopedReader final : public Reader {
public:
    ScopedReader(std::shared_ptr<Backend> backend, IdPredicate predicate, cairn_scope scope)
        : backend_(std::move(backend)), view_(backend_->open_view()), predicate_(std::move(predicate)), scope_(scope) {}

    Result<void> find(const Query& query, RecordSink& sink) override {
        return guarded([&]() -> Result<void> {
            if (!view_) return backend_->refusal("read from", "this Reader is closed");
            if (!in_scope(query.id)) return not_found(describe(query) + ": the id is outside the Reader's scope");
            if (!view_->find(query, sink)) return not_found(describe(query) + ": there is no such record");
            return {};
        });
    }

    Result<void> close() override {
        const std::unique_ptr<View> view = std::move(view_);
        return view ? guarded([&] { view->close(); }) : Result<void>{};
    }

private:
    bool in_scope(std::string_view id) const {
        if (predicate_) return predicate_(std::string(id));
        return abi::contains(scope_, id);
    }

    std::string describe(const Query& query) const {
        std::string text = "find " + quote(query.id);
        if (query.kind == Query::Kind::at_step) text += " at step " + std::to_string(query.value);
        if (query.kind == Query::Kind::at_time) text += " at " + format_timestamp(query.value);
        return text + " in " + backend_->location();
    }

    std::shared_ptr<Backend> backend_;
    std::unique_ptr<View> view_;
    IdPredicate predicate_;
    cairn_scope scope_;
};

inline Result<std::unique_ptr<Writer>> Backend::writer(std::chrono::system_clock::time_point epoch,
                                                       Durability durability) {
    return guarded([&]() -> std::unique_ptr<Writer> {
        const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(epoch.time_since_epoch()).count();
        auto opened = std::make_unique<EventWriter>(shared_from_this(), seconds, durability);
        opened->begin();
        return opened;
    });
}

inline Result<std::unique_ptr<Reader>> Backend::reader(IdPredicate scope) {
    return guarded([&]() -> std::unique_ptr<Reader> {
        return std::make_unique<ScopedReader>(shared_from_this(), std::move(scope), cairn_scope{});
    });
}

inline std::unique_ptr<Reader> Backend::reader_within(cairn_scope scope) {
    return std::make_unique<ScopedReader>(shared_from_this(), IdPredicate{}, scope);
}

inline RecordBackend::FinalizeResult Backend::finalize() {
    const std::lock_guard lock(write_mutex_);
    if (!read_only_) {
        if (auto result = guarded([&] { make_durable(); }); !result) defer(std::move(result.error()));
    }
    if (const std::uint64_t records = std::exchange(dropped_records_, 0); records > 0) {
        defer(guarded([&]() -> Result<void> { return io_error(dropped_message(records)); }).error());
    }
    const std::lock_guard deferred_lock(deferred_mutex_);
    if (!has_deferred_.exchange(false)) return {};
    return tl::unexpected(std::exchange(deferred_, {}));
}

} // namespace cairn::kit
