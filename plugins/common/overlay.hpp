// A lookup in a store that has later commits on their way to it.
#pragma once

#include <cairn/plugin/winner.hpp>
#include <cairn/result.hpp>

#include <optional>

namespace cairn::common {

/// Learns the moment of a lookup's answer from its head, and ends the lookup there unless `wants` that moment.
template <class Wants> class PeekingSink final : public RecordSink {
public:
    PeekingSink(RecordSink& target, Wants wants) : target_(target), wants_(std::move(wants)) {}

    /// Whether `find(*this)` found a record and handed it on.
    template <class Find> bool run(const Find& find) {
        const Result<bool> found = guarded([&] { return find(*this); });
        return !declined_ && found.value();
    }

    void begin(const StoredRecord& record) override {
        declined_ = !wants_(kit::moment_of(record));
        if (declined_) fail(io_error("the record is not wanted"));
        target_.begin(record);
    }
    void append(std::span<const char> piece) override { target_.append(piece); }
    std::span<char> extend(std::size_t size) override { return target_.extend(size); }

private:
    RecordSink& target_;
    Wants wants_;
    bool declined_ = false;
};

/// Runs `find(sink)` on the store. False if it has nothing, or nothing that beats `later`, the best of the later
/// commits. A payload that loses is not read.
template <class Find>
bool find_unless_beaten(const Query& query, const std::optional<kit::Moment>& later, RecordSink& sink,
                        const Find& find) {
    if (!later) return find(sink);
    const auto wins = [&](const kit::Moment& stored) {
        return std::is_gt(kit::compare_candidates(query, stored, *later));
    };
    return PeekingSink(sink, wins).run(find);
}

} // namespace cairn::common
