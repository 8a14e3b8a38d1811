#include "harness/process.hpp"

#include <cairn/result.hpp>
#include <cairn/text.hpp>

#include <execinfo.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <stdexcept>

namespace cairn::conformance {
namespace {

std::atomic<bool> fork_forbidden = false;
constexpr useconds_t poll_interval = 200;

void print_stack(int signal) {
    std::array<void*, 16> frames{};
    backtrace_symbols_fd(frames.data(), backtrace(frames.data(), frames.size()), STDERR_FILENO);
    static_cast<void>(std::signal(signal, SIG_DFL));
    static_cast<void>(std::raise(signal));
}

void print_stack_on_crash() {
    for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL}) {
        struct sigaction current {};
        sigaction(signal, nullptr, &current);
        // A sanitizer's handler says more.
        if (current.sa_handler == SIG_DFL) static_cast<void>(std::signal(signal, print_stack));
    }
}

} // namespace

void forbid_fork() {
    fork_forbidden = true;
}

Process::Process(const std::function<void()>& body) {
    if (fork_forbidden) throw std::logic_error("the check forked after it had loaded the plugin");
    static_cast<void>(std::fflush(nullptr));
    id_ = fork();
    if (id_ < 0) throw std::system_error(errno, std::generic_category(), "start a process");
    if (id_ > 0) return;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    print_stack_on_crash();
    if (const auto result = guarded(body); !result) {
        violated("no exception", "an exception: " + printable(result.error().message));
    }
    note("exit");
    *finished_ = true;
    std::exit(0); // The plugin's exit handlers are under test too.
}

Process::~Process() {
    if (reaped_) return;
    ::kill(id_, SIGKILL);
    reap(0);
}

bool Process::reap(int flags) {
    while (!reaped_) {
        const pid_t result = waitpid(id_, &status_, flags);
        if (result == 0) break;
        reaped_ = result > 0 || errno != EINTR;
    }
    return reaped_;
}

bool Process::ended() {
    return reap(WNOHANG);
}

bool Process::wait() {
    reap(0);
    if (status_ == 0 && *finished_) return true;
    const std::string got = WIFSIGNALED(status_) ? std::string("a crash: ") + strsignal(WTERMSIG(status_))
                                                 : "the process exited with " + std::to_string(WEXITSTATUS(status_));
    post({.status = Status::fail, .expected = "every call to return, and the process to end cleanly", .got = got});
    return false;
}

void Process::join() {
    if (!wait()) _exit(1);
}

void Process::kill() {
    if (!reaped_) ::kill(id_, SIGKILL);
    reap(0);
    if (!WIFSIGNALED(status_) || WTERMSIG(status_) != SIGKILL) join();
    note("SIGKILL");
}

void Signal::await(int count) const {
    while (*count_ < count) usleep(poll_interval);
}

void Signal::await_from(Process& raiser, int count) const {
    while (*count_ < count) {
        if (raiser.ended()) raiser.join();
        usleep(poll_interval);
    }
}

void in_new_process(const std::function<void()>& body) {
    Process(body).join();
}

void until_killed(const std::function<void(const std::function<void()>&)>& body) {
    const Signal ready;
    Process victim([&] {
        body([&] {
            ready.raise();
            ready.await(2);
        });
    });
    ready.await_from(victim);
    victim.kill();
}

} // namespace cairn::conformance
