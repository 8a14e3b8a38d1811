// A process that waits before each of its calls on a name, so that a test decides how processes interleave.
#pragma once

#include "support/process.hpp"

#include <array>
#include <optional>

namespace cairn::faults {

class Stepper {
public:
    /// `body` runs in the child, from the first `step` on. It returns whether it has succeeded.
    explicit Stepper(const std::function<bool()>& body);
    ~Stepper();
    Stepper(const Stepper&) = delete;
    Stepper& operator=(const Stepper&) = delete;

    /// Lets it run up to its next call. False if it had ended already. Throws if it throws or dies.
    bool step();
    bool has_succeeded() const { return state_ == State::succeeded; }

private:
    enum class State : char { waiting, succeeded, failed };

    std::array<int, 2> ends_{-1, -1};
    std::optional<test::Child> child_;
    State state_ = State::waiting;
};

} // namespace cairn::faults
