// The storage interface, and the contract that every backend keeps.
//
// Nothing here throws, raises a signal or aborts. The exceptions are the caller's own: `value()` on a failed Result,
// and what a closure throws inside `with_writer` or `with_reader`.
#pragma once

#include <cairn/id_predicates.hpp>
#include <cairn/query.hpp>
#include <cairn/record.hpp>
#include <cairn/result.hpp>
#include <cairn/traits.hpp>

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace cairn {

enum class Durability {
    relaxed, ///< `commit` hands the records over. A later failure to store them comes out of `finalize`.
    strict,  ///< `commit` succeeds only once this event, and every earlier one of this backend, is durable.
};

/// Whether `erase`, `compact` and `repair` may touch what a live writer could still be adding to.
enum class Writers { may_be_running, stopped };

/// Whether `repair` acts, or only says what it would do.
enum class RepairMode { apply, dry_run };

/// What `erase`, `compact` or `repair` did. A backend leaves at 0 what it cannot count.
struct MaintenanceReport {
    std::uint64_t files_removed = 0;
    std::uint64_t files_added = 0;
    std::uint64_t bytes_removed = 0;
    std::uint64_t bytes_added = 0;
    std::uint64_t files_skipped = 0; ///< Left alone because their writer may be alive.
};

/// A store of records. Any thread may call it.
///
/// Opening and reading create nothing. The first Writer creates the store, and its parent folders.
/// Writers and Readers stay valid after the last reference to their backend is dropped. When all of them have gone,
/// the backend finalizes as best it can, and logs what failed.
class RecordBackend {
public:
    /// One checkpoint event. One thread at a time may use it.
    ///
    /// Destroying it before `commit` discards its records, and the next `finalize` reports that, unless a call on it
    /// had already failed.
    class Writer {
    public:
        virtual ~Writer() = default;

        /// Adds a record to the event, and is done with the caller's bytes when it returns.
        /// After a failure the whole event is lost: later writes and `commit` fail too.
        virtual Result<void> write(RecordView record) = 0;

        /// Ends the event, whether or not it succeeds: the backend can issue another Writer, and later calls on this
        /// one are IOError.
        virtual Result<void> commit() = 0;

        /// Ends the event on purpose without storing it. `finalize` will not mention it.
        virtual void discard() noexcept = 0;
    };

    /// Lookups within a fixed scope. One thread at a time may use it; any number may be open at once.
    ///
    /// It sees all that its backend committed before it was opened. It sees other processes' commits as of the
    /// backend's first Reader, or its last `refresh`.
    ///
    /// Among matching records the higher epoch wins, then the later write. NotFound means that the store was read and
    /// has no match, or that the id is out of scope. Damage that could have changed the answer is Corrupted.
    class Reader {
    public:
        virtual ~Reader() = default;

        /// The record of `id` with the highest step.
        Result<Record> find_latest(std::string_view id) { return find_record({id, Query::Kind::latest}); }

        Result<Record> find_at_step(std::string_view id, std::int64_t step) {
            return find_record({id, Query::Kind::at_step, step});
        }

        Result<Record> find_at_simulation_timestamp(std::string_view id, std::int64_t timestamp) {
            return find_record({id, Query::Kind::at_time, timestamp});
        }

        /// Any of the three, into memory that the caller supplies.
        virtual Result<void> find(const Query& query, RecordSink& sink) = 0;

        /// Releases what the Reader holds, and reports a failure that its destructor would have to hide.
        virtual Result<void> close() { return {}; }

    private:
        Result<Record> find_record(const Query& query) {
            Result<Record> record;
            RecordFiller filler(*record);
            if (auto found = find(query, filler); !found) record = Failure(std::move(found.error()));
            return record;
        }
    };

    using FinalizeResult = VoidResult<std::vector<BackendError>>;

    virtual ~RecordBackend() = default;

    /// Starts an event. Records whose `checkpoint_epoch` is 0 take `epoch`, in seconds.
    /// Only one Writer may be in flight: until it is committed or destroyed, another is refused with IOError.
    virtual Result<std::unique_ptr<Writer>> writer(std::chrono::system_clock::time_point epoch,
                                                   Durability durability) = 0;

    /// Opens a Reader on the ids that `scope` takes. An absent, foreign or unreadable store is IOError, here or at
    /// the lookup.
    virtual Result<std::unique_ptr<Reader>> reader(IdPredicate scope = {}) = 0;

    /// Makes every commit so far durable, and returns each deferred error once. The backend stays usable.
    /// While a failure to store committed records waits here, strict commits fail.
    virtual FinalizeResult finalize() = 0;

    /// Runs `body(Writer&)`, which returns nothing or Result<void>, and commits if it succeeded.
    /// An error that `value()` raises inside becomes the result. Any other exception commits nothing, and propagates.
    template <class Body>
    Result<void> with_writer(std::chrono::system_clock::time_point epoch, Durability durability, Body&& body) {
        auto opened = writer(epoch, durability);
        if (!opened) return Failure(std::move(opened.error()));
        const std::unique_ptr<Writer, Discard> unless_committed(opened->get());
        auto result = run(std::forward<Body>(body), **opened);
        return result ? (*opened)->commit() : std::move(result);
    }

    /// Runs `body(Reader&)` in the same way, and closes the Reader if it succeeded.
    template <class Body> Result<void> with_reader(IdPredicate scope, Body&& body) {
        auto opened = reader(std::move(scope));
        if (!opened) return Failure(std::move(opened.error()));
        auto result = run(std::forward<Body>(body), **opened);
        return result ? (*opened)->close() : std::move(result);
    }

    virtual const BackendTraits& traits() const = 0;

    bool supports(Extension extension) const { return traits().extensions.has(extension); }

    // Extensions. One that a backend lacks is IOError.

    /// Visits each version that passes `filter` once, as a new Reader would see it. The versions of one id come in the
    /// order in which they were written. With an exact id it is as quick as a lookup; no match is no error.
    /// Where damage could hide a match, it visits all that is whole and then returns Corrupted.
    virtual Result<void> list(const Filter& /*filter*/, Payloads /*payloads*/, const RecordVisitor& /*visit*/) {
        return lacks("list");
    }

    /// False only where no store has been made yet. A foreign or unreadable one is IOError.
    virtual Result<bool> exists() { return lacks("exists"); }

    /// Lets Readers opened from now on see what other processes have committed or erased.
    virtual Result<void> refresh() { return lacks("refresh"); }

    /// Reads every stored byte. Each whole record goes to `on_record`, without its payload, and each damaged place to
    /// `on_damage`. Corrupted if there was any.
    virtual Result<void> verify(const RecordVisitor& /*on_record*/, const DamageVisitor& /*on_damage*/) {
        return lacks("verify");
    }

    /// Durably removes the versions that pass any of `filters`, and frees their space.
    /// They go all at once or last written first, so a kill leaves no manifest without the records before it.
    virtual Result<MaintenanceReport> erase(std::span<const Filter> /*filters*/, Writers /*writers*/) {
        return lacks("erase");
    }

    /// Merges small files. Every version stays, and every lookup keeps its answer, even after a kill.
    virtual Result<MaintenanceReport> compact(Writers /*writers*/) { return lacks("compact"); }

    /// Sets each damaged file aside, where the store no longer reads it, and keeps the records that are whole. It
    /// deletes nothing. Each damaged place goes to `on_damage` before its file is touched; lookups then answer from
    /// what is left. `files_removed` counts what was set aside, and `files_skipped` the damaged files that remain.
    /// After a kill, a second call finishes the work. A dry run changes nothing, and works on a read-only backend.
    virtual Result<MaintenanceReport> repair(Writers /*writers*/, RepairMode /*mode*/,
                                             const DamageVisitor& /*on_damage*/) {
        return lacks("repair");
    }

private:
    struct Discard {
        void operator()(Writer* writer) const { writer->discard(); }
    };

    template <class Body, class Handle> static Result<void> run(Body&& body, Handle& handle) {
        try {
            return detail::invoke_for_result(std::forward<Body>(body), handle);
        } catch (RaisedError& raised) {
            return Failure(std::move(raised.error()));
        }
    }

    Failure lacks(const char* extension) const {
        try {
            return io_error("the backend of " + traits().location + " has no '" + extension + "' extension");
        } catch (...) {
            return Failure(current_error());
        }
    }
};

using Writer = RecordBackend::Writer;
using Reader = RecordBackend::Reader;

/// `backend.finalize()`, with its errors joined into one of the first one's kind.
inline Result<void> finalize_all(RecordBackend& backend) {
    const auto result = backend.finalize();
    if (result) return {};
    const std::vector<BackendError>& errors = result.error();
    BackendError all = errors.empty() ? io_error("finalize failed").value() : errors.front();
    for (std::size_t at = 1; at < errors.size(); ++at) all.message += "; " + errors[at].message;
    return Failure(std::move(all));
}

} // namespace cairn
