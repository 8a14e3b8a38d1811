// Work that a helper thread may do early. Nothing depends on that thread: a task's owner runs what it has not reached.
#pragma once

#include <cairn/result.hpp>

#include <atomic>
#include <functional>

namespace cairn {

/// Whether this thread may run on more than one core. A rank that is bound to one gains nothing from a helper.
bool has_spare_core();

/// Changes in the child of a fork. Whoever inherits an open file that way must leave it to the parent.
unsigned fork_count();

/// One job, which can be started again after it has finished. One thread at a time owns it.
class Task {
public:
    explicit Task(std::function<void()> body) : body_(std::move(body)) {}
    ~Task() { cancel(); }
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;

    /// Makes the job due. If `offered`, the helper may take it. REQUIRES: not `pending`.
    void start(bool offered);
    /// For a job that nobody waits for: the same, but unless `offered` it runs here and now.
    void start_or_run(bool offered) {
        start(offered);
        if (!offered) settle();
    }
    /// Started, and not yet run to its end.
    bool pending() const { return state_.load(std::memory_order_acquire) != State::idle; }
    /// Runs the job on this thread if it is due and nobody has taken it.
    bool run_if_untaken();
    /// Returns once the job has run, here or on the helper.
    void settle();
    /// The same, and raises what it threw.
    void finish();
    /// Drops the job if nobody has taken it, and otherwise waits for it. Its outcome is forgotten.
    void cancel() noexcept;

private:
    friend class Helper;
    enum class State { idle, due, running };

    bool take() noexcept;
    void wait() noexcept;

    std::function<void()> body_;
    std::atomic<State> state_ = State::idle;
    bool offered_ = false;
    Result<void> outcome_;
};

/// Calls `body` with each number below `count`. If `offered`, the helper takes some of them. Raises what one threw.
void share_out(std::size_t count, bool offered, const std::function<void(std::size_t)>& body);

} // namespace cairn
