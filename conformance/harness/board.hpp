// What the processes of a check tell the runner. It is shared memory, so it outlives a crash.
#pragma once

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace cairn::conformance {

/// A value that this process shares with those that it forks afterwards. `T` must own no memory.
template <class T> std::shared_ptr<T> make_shared_across_fork() {
    void* memory = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "map shared memory");
    return {new (memory) T{}, [](T* value) { munmap(value, sizeof(T)); }};
}

/// Text in place, cut to fit.
template <std::size_t Capacity> class FixedText {
public:
    void set(std::string_view text) { size_ = text.copy(bytes_.data(), Capacity); }
    std::string get() const { return {bytes_.data(), size_}; }

private:
    std::array<char, Capacity> bytes_{};
    std::size_t size_ = 0;
};

enum class Status { pass, fail, skip };

struct Verdict {
    Status status = Status::pass;
    std::vector<std::string> calls = {}; ///< What led to a failure, oldest first.
    std::string expected = {};
    std::string got = {}; ///< For a skip, the reason.
};

/// Adds to the journal of the latest calls into the plugin. Call it first, so that a crash or hang shows there.
void note(std::string_view call);

/// Gives the verdict, unless one was given already. With no `calls`, a failure takes the journal's.
void post(const Verdict& verdict);

/// Returns the verdict, and clears it and the journal. Call it when the processes that could post have ended.
Verdict take_verdict();

/// Fails the check, and ends this process at once.
[[noreturn]] void violated(std::string expected, std::string got);

/// Skips the check, and ends this process at once.
[[noreturn]] void skip(std::string reason);

} // namespace cairn::conformance
