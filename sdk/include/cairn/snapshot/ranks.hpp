// How the processes of one run agree, with no MPI in the library.
#pragma once

#include <cairn/result.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <string>

namespace cairn {

inline constexpr int max_ranks = 1 << 22;

/// This process's place in the run. The default is a run of one process.
struct Ranks {
    int rank = 0;
    int size = 1;
    /// Waits for every rank, and gives each the largest of their values: MPI_Allreduce with MPI_MAX.
    std::function<std::int64_t(std::int64_t)> maximum = {};
};

namespace detail {
/// What can be built on a maximum. Every rank must make the same calls in the same order.
class Collective {
public:
    /// Raises an error if `ranks` makes no sense.
    explicit Collective(const Ranks& ranks) : ranks_(ranks) {
        if (ranks.size > max_ranks || ranks.rank < 0 || ranks.rank >= ranks.size) {
            fail(io_error("there is no rank " + std::to_string(ranks.rank) + " of " + std::to_string(ranks.size) +
                          ": ranks count from 0, and a run has at most " + std::to_string(max_ranks)));
        }
        if (ranks.size > 1 && !ranks.maximum) fail(io_error("a run of several ranks needs Ranks::maximum"));
    }

    int rank() const { return ranks_.rank; }
    int size() const { return ranks_.size; }
    bool leads() const { return ranks_.rank == 0; }

    std::int64_t maximum(std::int64_t value) const { return ranks_.size > 1 ? ranks_.maximum(value) : value; }
    bool any(bool mine) const { return maximum(mine ? 1 : 0) != 0; }
    /// The value that `sender` passed.
    std::int64_t from(int sender, std::int64_t value) const {
        return maximum(rank() == sender ? value : std::numeric_limits<std::int64_t>::min());
    }

    /// Runs `body`, which makes no collective call. If it fails on any rank, every rank raises the same error.
    template <class Body> void together(Body&& body) const {
        const Result<void> mine = guarded(std::forward<Body>(body));
        const std::int64_t worst = maximum(mine ? 0 : size() - rank());
        if (worst == 0) return;
        const int sender = size() - static_cast<int>(worst);
        BackendError error = mine ? BackendError{} : mine.error();
        error.kind = static_cast<BackendError::Kind>(from(sender, static_cast<std::int64_t>(error.kind)));
        if (size() > 1) error.message = "rank " + std::to_string(sender) + ": " + text_from(sender, error.message);
        fail(Failure(std::move(error)));
    }

    /// The same, where only rank 0 has work to do.
    template <class Body> void on_leader(Body&& body) const {
        together([&] {
            if (leads()) std::forward<Body>(body)();
        });
    }

private:
    std::string text_from(int sender, std::string text) const {
        constexpr std::size_t longest = 4096;
        text.resize(static_cast<std::size_t>(from(sender, static_cast<std::int64_t>(std::min(text.size(), longest)))));
        for (std::size_t at = 0; at < text.size(); at += sizeof(std::int64_t)) {
            std::int64_t word = 0;
            const std::size_t length = std::min(sizeof word, text.size() - at);
            std::memcpy(&word, &text[at], length);
            word = from(sender, word);
            std::memcpy(&text[at], &word, length);
        }
        return text;
    }

    const Ranks& ranks_;
};
} // namespace detail

} // namespace cairn
