#include "stepper.hpp"

#include "sabotage.hpp"
#include "site.hpp"

#include <sys/socket.h>
#include <unistd.h>

namespace cairn::faults {

Stepper::Stepper(const std::function<bool()>& body) {
    demand(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends_.data()) == 0, "socketpair");
    child_.emplace([&] {
        ::close(ends_[0]);
        const auto tell = [&](State state) { demand(::write(ends_[1], &state, 1) == 1, "the test has gone"); };
        const auto await_turn = [&] {
            char go = 0;
            if (::read(ends_[1], &go, 1) != 1) ::_exit(1);
        };
        const Saboteur pauses{[&](Call call, int /*descriptor*/) {
            if (call <= Call::open_folder || call == Call::create || call >= Call::rename) {
                tell(State::waiting);
                await_turn();
            }
            return Verdict{};
        }};
        await_turn();
        const Exposure exposure(pauses);
        tell(body() ? State::succeeded : State::failed);
    });
    ::close(ends_[1]);
}

Stepper::~Stepper() {
    child_.reset();
    ::close(ends_[0]);
}

bool Stepper::step() {
    if (state_ != State::waiting) return false;
    demand(::send(ends_[0], "", 1, MSG_NOSIGNAL) == 1 && ::read(ends_[0], &state_, 1) == 1, "a process has died");
    return true;
}

} // namespace cairn::faults
