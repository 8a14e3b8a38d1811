// Threads for work that waits on a network, and what keeps them harmless to the engine's signals and forks.
#pragma once

#include "common/task.hpp"

#include <pthread.h>

#include <condition_variable>
#include <csignal>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace cairn {

/// While it lives, new threads start with every signal blocked, so that the engine's handlers never run on them.
class SignalsBlocked {
public:
    SignalsBlocked() {
        sigset_t all;
        ::sigfillset(&all);
        ::pthread_sigmask(SIG_SETMASK, &all, &before_);
    }
    ~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
    SignalsBlocked(const SignalsBlocked&) = delete;
    SignalsBlocked& operator=(const SignalsBlocked&) = delete;

private:
    sigset_t before_{};
};

/// Remembers the process that made it. As a deleter it leaks in the child of a fork, which has none of the parent's
/// threads to join, and must not close its connections.
class OwningProcess {
public:
    /// True in the child of a fork.
    bool is_another() const { return fork_count() != forks_; }

    void require(const std::string& location) const {
        if (is_another()) fail(io_error("use " + location + ": it was opened before a fork; open it again here"));
    }

    template <class T> void operator()(T* owned) const {
        if (!is_another()) delete owned;
    }

private:
    unsigned forks_ = fork_count();
};

inline Failure inherited_writer(const std::string& location) {
    return io_error("write to " + location + ": this Writer belongs to the parent process");
}

template <class T> using ProcessLocal = std::unique_ptr<T, OwningProcess>;

/// Runs jobs in order of arrival, on threads that it starts as they are needed. Any thread may call it.
/// Destroying it drops the jobs that have not begun, and waits for the others.
class Workers {
public:
    explicit Workers(std::size_t most_threads) : most_threads_(most_threads) {}

    template <class Job> auto submit(Job job) {
        std::packaged_task<std::invoke_result_t<Job&>()> task(std::move(job));
        auto outcome = task.get_future();
        const std::lock_guard lock(state_->mutex);
        if (state_->idle <= state_->jobs.size() && state_->threads.size() < most_threads_) {
            const SignalsBlocked blocked;
            state_->threads.emplace_back([state = state_.get()](const std::stop_token& stop) { state->serve(stop); });
        }
        state_->jobs.emplace_back(std::move(task));
        state_->has_jobs.notify_one();
        return outcome;
    }

private:
    struct State {
        std::mutex mutex;
        std::condition_variable_any has_jobs;
        std::deque<std::packaged_task<void()>> jobs;
        std::size_t idle = 0;
        std::vector<std::jthread> threads;

        ~State() {
            for (std::jthread& thread : threads) thread.request_stop();
        }

        void serve(const std::stop_token& stop) {
            while (true) {
                std::unique_lock lock(mutex);
                ++idle;
                has_jobs.wait(lock, stop, [&] { return !jobs.empty(); });
                --idle;
                if (stop.stop_requested()) return;
                std::packaged_task<void()> job = std::move(jobs.front());
                jobs.pop_front();
                lock.unlock();
                job();
            }
        }
    };

    std::size_t most_threads_;
    ProcessLocal<State> state_{new State};
};

} // namespace cairn
