// A spool, and the thread that empties it into the durable backend. Any thread may call it.
#pragma once

#include "common/segment/cursor.hpp"
#include "common/threads.hpp"
#include "tiered/spool.hpp"

#include <cairn/plugin/options.hpp>

namespace cairn::tiered {

struct DrainSettings {
    std::string spool_path;
    std::uint64_t backlog = 0;
    std::chrono::milliseconds delay{};
};

/// It works in rounds: replay all that is committed, finalize, and only then remove it from the spool.
/// A round that fails is run again from its start, which is safe since writing a version again only replaces it.
class Drain {
public:
    Drain(DrainSettings settings, std::shared_ptr<RecordBackend> durable, Log log);

    /// Waits while the backlog is at its bound.
    void begin_event();
    void add(const RecordView& record);
    void commit();
    void discard();
    bool in_event();

    /// Returns once the durable backend has all that was committed, or raises why a fresh try failed.
    void flush();
    /// Has the durable backend make its store, if this backend has had a Writer and the drain has not got that far.
    void make_store();

    /// The two tiers at one moment.
    struct Tiers {
        std::shared_ptr<const Undrained> undrained;
        std::unique_ptr<Reader> durable;
    };
    Tiers open_tiers();
    segment::CursorPool& cursors() { return cursors_; }

private:
    using Clock = std::chrono::steady_clock;

    void mention_leftovers();
    void await_drained(std::unique_lock<std::mutex>& lock, std::uint64_t target);
    bool is_pressing() const;
    void run(const std::stop_token& stop);
    void run_round(std::unique_lock<std::mutex>& lock);
    void send(const std::vector<Stretch>& stretches, bool after_failure);

    DrainSettings settings_;
    std::shared_ptr<RecordBackend> durable_;
    Log log_;

    std::mutex making_mutex_;
    std::atomic<bool> has_written_ = false;
    std::atomic<bool> store_made_ = false;

    std::mutex mutex_;
    std::condition_variable_any work_changed_;
    std::condition_variable round_ended_;
    Spool spool_;
    segment::CursorPool cursors_{false};
    Clock::time_point due_;
    bool is_awaited_ = false;
    std::atomic<std::uint64_t> sent_ = 0; // No commit after this has reached the durable backend.
    std::uint64_t rounds_begun_ = 0;
    std::uint64_t rounds_ended_ = 0;
    unsigned failures_in_a_row_ = 0;
    BackendError last_failure_;

    std::jthread thread_;
};

} // namespace cairn::tiered
