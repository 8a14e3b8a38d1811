// A stand-in for mpirun on one machine: forked ranks that share a collective.
#pragma once

#include <cairn/snapshot/ranks.hpp>

#include <sys/mman.h>
#include <sys/types.h>

#include <functional>
#include <new>
#include <span>
#include <vector>

namespace cairn::demo {

/// Zeroed values that a process shares with those that it forks afterwards.
template <class T> class Shared {
public:
    explicit Shared(std::size_t count = 1) {
        void* memory = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED) throw std::bad_alloc();
        values_ = {static_cast<T*>(memory), count};
    }
    ~Shared() { munmap(values_.data(), values_.size_bytes()); }
    Shared(const Shared&) = delete;
    Shared& operator=(const Shared&) = delete;

    std::span<T> all() const { return values_; }
    T& operator[](std::size_t at) const { return values_[at]; }
    T& operator*() const { return values_.front(); }
    T* operator->() const { return values_.data(); }

private:
    std::span<T> values_;
};

class ProcessGroup {
public:
    /// Forks `size` ranks that run `body`. One that throws prints why, and fails. None outlives this process.
    ProcessGroup(int size, const std::function<void(const Ranks&)>& body);
    ~ProcessGroup();
    ProcessGroup(const ProcessGroup&) = delete;
    ProcessGroup& operator=(const ProcessGroup&) = delete;

    enum class Outcome { succeeded, failed, interrupted };

    /// Waits until all ranks have ended, one has failed, or `interrupt` is true. Then it sends SIGKILL to the rest.
    Outcome wait(const std::function<bool()>& interrupt = {});

    /// How many ranks are inside the collective, waiting for the others.
    int waiting() const;

private:
    struct Meeting;

    void kill_all();

    Shared<Meeting> meeting_;
    std::vector<pid_t> running_;
};

} // namespace cairn::demo
