#include "common/task.hpp"

#include "common/threads.hpp"

#include <pthread.h>
#include <sched.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace cairn {

namespace {

using namespace std::chrono_literals;

// Waking a sleeping thread takes longer than most tasks, so both sides spin briefly first.
constexpr auto spin_time = 150us;
constexpr auto idle_lifetime = 1s;

/// Leaves the core to its other hardware thread for a moment.
void relax() {
    for (int i = 0; i < 8; ++i) {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        asm volatile("yield");
#endif
    }
}

template <class Condition> bool spin_until(const Condition& holds) {
    const auto deadline = std::chrono::steady_clock::now() + spin_time;
    while (!holds()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        relax();
    }
    return true;
}

std::atomic<unsigned> forks = 0;

} // namespace

/// The one helper thread of this plugin. It starts on demand and ends when idle.
class Helper {
public:
    static Helper& instance() {
        static auto* const helper = new Helper; // Never destroyed: its thread may outlive main.
        return *helper;
    }

    void offer(Task& task) {
        const auto lock = acquire();
        if (!alive_) launch();
        queue_.push_back(&task);
        queued_ = queue_.size();
        has_work_.notify_one();
    }

    bool withdraw(Task& task) {
        if (task.state_ != Task::State::due) return false;
        const auto lock = acquire();
        std::erase(queue_, &task);
        queued_ = queue_.size();
        return task.state_ == Task::State::due;
    }

    void wait_for(const Task& task) {
        if (spin_until([&] { return !task.pending(); })) return;
        auto lock = acquire();
        finished_.wait(lock, [&] { return !task.pending(); });
    }

private:
    Helper() {
        ::pthread_atfork(
            before_fork, [] { instance().mutex_.unlock(); }, in_child);
    }

    // The lock is held only for moments, which is not worth a sleep.
    std::unique_lock<std::mutex> acquire() {
        std::unique_lock lock(mutex_, std::try_to_lock);
        if (!lock && !spin_until([&] { return lock.try_lock(); })) lock.lock();
        return lock;
    }

    void launch() {
        const SignalsBlocked blocked;
        alive_ = guarded([&] { std::thread([this] { serve(); }).detach(); }).has_value();
    }

    void serve() {
        while (true) {
            spin_until([&] { return queued_.load(std::memory_order_relaxed) > 0; });
            auto lock = acquire();
            if (!has_work_.wait_for(lock, idle_lifetime, [&] { return !queue_.empty(); })) {
                alive_ = false;
                return;
            }
            Task& task = *queue_.front();
            queue_.pop_front();
            queued_ = queue_.size();
            task.state_ = Task::State::running;
            busy_ = true;
            lock.unlock();

            task.outcome_ = guarded(task.body_);

            lock = acquire();
            busy_ = false;
            task.state_ = Task::State::idle; // Its owner may destroy it from here on.
            finished_.notify_all();
        }
    }

    static void before_fork() {
        Helper& self = instance();
        std::unique_lock lock(self.mutex_);
        self.finished_.wait(lock, [&] { return !self.busy_; });
        lock.release(); // NOLINT(bugprone-unused-return-value): unlocked on both sides after the fork.
    }

    static void in_child() {
        Helper& self = instance();
        ++forks;
        self.alive_ = false;
        self.queue_.clear();
        self.queued_ = 0;
        // The old ones count waiters that this process does not have.
        new (&self.has_work_) std::condition_variable;
        new (&self.finished_) std::condition_variable;
        self.mutex_.unlock();
    }

    std::mutex mutex_;
    std::condition_variable has_work_;
    std::condition_variable finished_;
    std::deque<Task*> queue_;
    std::atomic<std::size_t> queued_ = 0;
    bool alive_ = false;
    bool busy_ = false;
};

bool has_spare_core() {
    cpu_set_t cores;
    return ::sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) > 1;
}

unsigned fork_count() {
    Helper::instance();
    return forks.load(std::memory_order_relaxed);
}

void Task::start(bool offered) {
    outcome_ = {};
    state_.store(State::due, std::memory_order_relaxed);
    offered_ = offered && guarded([&] { Helper::instance().offer(*this); }).has_value();
}

bool Task::take() noexcept {
    return offered_ ? Helper::instance().withdraw(*this) : state_.load(std::memory_order_relaxed) == State::due;
}

void Task::wait() noexcept {
    if (pending()) Helper::instance().wait_for(*this);
}

bool Task::run_if_untaken() {
    if (!take()) return false;
    outcome_ = guarded(body_);
    state_.store(State::idle, std::memory_order_relaxed);
    return true;
}

void Task::settle() {
    if (!run_if_untaken()) wait();
}

void Task::finish() {
    settle();
    if (!outcome_) std::exchange(outcome_, {}).value();
}

void Task::cancel() noexcept {
    if (take()) state_.store(State::idle, std::memory_order_relaxed);
    else wait();
    outcome_ = {};
}

void share_out(std::size_t count, bool offered, const std::function<void(std::size_t)>& body) {
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        try {
            for (std::size_t number = next++; number < count; number = next++) body(number);
        } catch (...) {
            next = count;
            throw;
        }
    };
    Task other(work);
    other.start(offered);
    work();
    other.finish();
}

} // namespace cairn
