// Real processes for tests.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace cairn::test {

/// A forked process that runs `body`. It exits with 0, or prints what `body` threw and exits with 1.
/// doctest's assertions do not reach the parent from there: throw instead.
class Child {
public:
    explicit Child(const std::function<void()>& body);
    ~Child(); ///< Kills it if it still runs.
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    pid_t id() const { return id_; }
    /// The exit code, or 128 plus the signal that ended it.
    int wait();
    /// Sends SIGKILL, and waits.
    int kill();

private:
    pid_t id_;
};

struct Finished {
    int status = 0; ///< As from Child::wait.
    std::string out;
    std::string err;
};

/// Runs a program with no shell between. For variables or a working folder, start the command with `env`.
Finished run_program(const std::vector<std::string>& command, std::string_view input = {});

} // namespace cairn::test
