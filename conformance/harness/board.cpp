#include "harness/board.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <sstream>

namespace cairn::conformance {
namespace {

constexpr std::size_t journal_length = 12;

struct Board {
    std::atomic<std::size_t> noted = 0;
    std::array<FixedText<400>, journal_length> journal;

    std::atomic<bool> claimed = false;
    std::atomic<Status> status = Status::pass;
    FixedText<32768> calls;
    FixedText<4096> expected;
    FixedText<4096> got;
};

// Made before main, so before any fork.
const std::shared_ptr<Board> board = make_shared_across_fork<Board>();

std::vector<std::string> journal() {
    const std::size_t end = board->noted;
    const std::size_t start = end - std::min(end, journal_length);
    std::vector<std::string> calls;
    if (start > 0) calls.push_back("(" + std::to_string(start) + " earlier calls)");
    for (std::size_t at = start; at < end; ++at) calls.push_back(board->journal[at % journal_length].get());
    return calls;
}

[[noreturn]] void end_with(const Verdict& verdict) {
    post(verdict);
    // Another thread may be the one that is posting.
    for (int tries = 0; board->status == Status::pass && tries < 1000; ++tries) usleep(1000);
    static_cast<void>(std::fflush(stdout));
    _exit(1);
}

} // namespace

void note(std::string_view call) {
    // Another thread may have come round to the same line. It is not waited for, since it could be gone after a fork.
    static std::array<std::atomic_flag, journal_length> in_use;
    const std::size_t line = board->noted++ % journal_length;
    if (in_use.at(line).test_and_set(std::memory_order_acquire)) return;
    board->journal[line].set(call);
    in_use.at(line).clear(std::memory_order_release);
}

void post(const Verdict& verdict) {
    if (board->claimed.exchange(true)) return;
    std::string lines;
    for (const std::string& call : verdict.calls.empty() ? journal() : verdict.calls) lines += call + '\n';
    board->calls.set(lines);
    board->expected.set(verdict.expected);
    board->got.set(verdict.got);
    board->status = verdict.status;
}

Verdict take_verdict() {
    Verdict verdict{board->status.exchange(Status::pass)};
    if (board->claimed.exchange(false)) {
        if (verdict.status == Status::pass) verdict.status = Status::fail; // Its process was killed as it posted.
        std::istringstream lines(board->calls.get());
        for (std::string line; std::getline(lines, line);) verdict.calls.push_back(line);
        verdict.expected = board->expected.get();
        verdict.got = board->got.get();
    }
    board->noted = 0;
    return verdict;
}

void violated(std::string expected, std::string got) {
    end_with({.status = Status::fail, .expected = std::move(expected), .got = std::move(got)});
}

void skip(std::string reason) {
    end_with({.status = Status::skip, .got = std::move(reason)});
}

} // namespace cairn::conformance
