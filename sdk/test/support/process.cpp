#include "support/process.hpp"

#include "support/files.hpp"

#include <cairn/result.hpp>

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <iostream>
#include <system_error>

namespace cairn::test {

namespace {

void need(bool succeeded, const std::string& what) {
    if (!succeeded) throw std::system_error(errno, std::generic_category(), what);
}

void redirect(int descriptor, const std::string& path) {
    const int opened = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    need(opened >= 0 && ::dup2(opened, descriptor) >= 0, path);
}

} // namespace

Child::Child(const std::function<void()>& body) {
    std::cout.flush();
    id_ = ::fork();
    need(id_ >= 0, "fork");
    if (id_ > 0) return;
    const Result<void> result = guarded(body);
    if (!result) std::cerr << "child process: " << result.error().message << '\n';
    ::_exit(result ? 0 : 1);
}

Child::~Child() {
    if (id_ > 0) guarded([&] { kill(); });
}

int Child::wait() {
    int status = 0;
    need(id_ > 0 && ::waitpid(id_, &status, 0) == id_, "waitpid");
    id_ = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int Child::kill() {
    need(id_ > 0 && ::kill(id_, SIGKILL) == 0, "kill");
    return wait();
}

Finished run_program(const std::vector<std::string>& command, std::string_view input) {
    const TempFolder streams;
    write_file(streams / "in", input);
    Child child([&] {
        redirect(STDIN_FILENO, streams / "in");
        redirect(STDOUT_FILENO, streams / "out");
        redirect(STDERR_FILENO, streams / "err");
        std::vector<std::string> words = command;
        std::vector<char*> arguments(words.size() + 1);
        for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
        need(::execvp(arguments[0], arguments.data()) == 0, command[0]);
    });
    const int status = child.wait();
    return {status, read_file(streams / "out"), read_file(streams / "err")};
}

} // namespace cairn::test
