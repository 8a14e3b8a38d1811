// The processes that run checks, and those that checks start.
//
// Threads and libraries such as HDF5 do not survive a fork. So a process may fork only until it first loads the
// plugin: a check starts its helpers, holds them at a Signal if need be, and only then opens the store itself.
#pragma once

#include "harness/board.hpp"

#include <sys/types.h>

#include <functional>

namespace cairn::conformance {

/// Makes any later fork by this process an error.
void forbid_fork();

class Process {
public:
    /// Runs `body`, then exits as a program does. It dies with its parent.
    explicit Process(const std::function<void()>& body);
    ~Process();
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;

    pid_t id() const { return id_; }
    /// Whether it has ended, without waiting.
    bool ended();
    /// Waits, and posts a failure unless it ran to its end. Returns whether it did.
    bool wait();
    /// Waits, and ends the check unless it ran to its end.
    void join();
    /// Sends SIGKILL, and waits.
    void kill();

private:
    bool reap(int flags);

    std::shared_ptr<std::atomic<bool>> finished_ = make_shared_across_fork<std::atomic<bool>>();
    pid_t id_ = 0;
    bool reaped_ = false;
    int status_ = 0;
};

/// A count that one process raises and another waits for.
class Signal {
public:
    void raise() const { ++*count_; }
    int count() const { return *count_; }
    void await(int count = 1) const;
    /// Also ends the check if `raiser` ends first.
    void await_from(Process& raiser, int count = 1) const;

private:
    std::shared_ptr<std::atomic<int>> count_ = make_shared_across_fork<std::atomic<int>>();
};

/// Runs `body` in a new process, and waits for it.
void in_new_process(const std::function<void()>& body);

/// Runs `body` in a new process, which is sent SIGKILL when it calls its argument.
void until_killed(const std::function<void(const std::function<void()>& die)>& body);

} // namespace cairn::conformance
