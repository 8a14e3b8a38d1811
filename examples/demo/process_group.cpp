#include "process_group.hpp"

#include <cairn/text.hpp>

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <limits>
#include <system_error>
#include <thread>

namespace cairn::demo {

struct ProcessGroup::Meeting {
    static constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();

    pthread_barrier_t barrier;
    std::atomic<int> waiting;
    /// Rounds take turns at these. While one is filled and the last may still be read, the third is cleared.
    std::array<std::atomic<std::int64_t>, 3> maxima;

    void open(int size) {
        pthread_barrierattr_t between_processes;
        pthread_barrierattr_init(&between_processes);
        pthread_barrierattr_setpshared(&between_processes, PTHREAD_PROCESS_SHARED);
        pthread_barrier_init(&barrier, &between_processes, static_cast<unsigned>(size));
        maxima[0] = lowest;
    }

    std::int64_t maximum(std::size_t round, std::int64_t value) {
        std::atomic<std::int64_t>& result = maxima[round % 3];
        maxima[(round + 1) % 3] = lowest;
        for (std::int64_t seen = result; seen < value && !result.compare_exchange_weak(seen, value);) {
        }
        ++waiting;
        pthread_barrier_wait(&barrier);
        --waiting;
        return result;
    }
};

ProcessGroup::ProcessGroup(int size, const std::function<void(const Ranks&)>& body) {
    meeting_->open(size);
    std::fflush(nullptr);
    for (int rank = 0; rank < size; ++rank) {
        const pid_t child = fork();
        if (child < 0) {
            const int cause = errno;
            kill_all();
            throw std::system_error(cause, std::generic_category(), "start a rank");
        }
        if (child > 0) {
            running_.push_back(child);
            continue;
        }
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        std::size_t round = 0;
        const auto maximum = [&](std::int64_t value) { return meeting_->maximum(round++, value); };
        const Result<void> result = guarded([&] { body({rank, size, maximum}); });
        if (!result) std::fprintf(stderr, "%s\n", printable(result.error().message).c_str());
        std::fflush(nullptr);
        _exit(result ? 0 : 1);
    }
}

ProcessGroup::~ProcessGroup() {
    kill_all();
}

ProcessGroup::Outcome ProcessGroup::wait(const std::function<bool()>& interrupt) {
    bool failed = false;
    while (!running_.empty() && !failed && !(interrupt && interrupt())) {
        std::this_thread::sleep_for(std::chrono::microseconds(200) * running_.size());
        std::erase_if(running_, [&](pid_t child) {
            int status = 0;
            const bool ended = waitpid(child, &status, WNOHANG) != 0;
            failed = failed || status != 0;
            return ended;
        });
    }
    const bool finished = running_.empty();
    kill_all();
    if (failed) return Outcome::failed;
    return finished ? Outcome::succeeded : Outcome::interrupted;
}

int ProcessGroup::waiting() const {
    return meeting_->waiting;
}

void ProcessGroup::kill_all() {
    for (const pid_t child : running_) kill(child, SIGKILL);
    for (const pid_t child : running_) waitpid(child, nullptr, 0);
    running_.clear();
}

} // namespace cairn::demo
