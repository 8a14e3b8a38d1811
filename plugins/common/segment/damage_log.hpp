// The damage that a walk meets, so that it can carry on and report at the end.
#pragma once

#include "common/segment/frame_reader.hpp"

#include <cairn/text.hpp>

namespace cairn::segment {

inline Failure damaged_frame(const FrameReader& frames, std::uint64_t offset) {
    return damage_in(frames.source(), offset, "a frame fails its checksum or is cut short");
}

inline Failure damaged_payload(const FrameReader& frames) {
    return damage_in(frames.source(), frames.offset(),
                     "the payload of " + quote(frames.record().id) + " at step " +
                         std::to_string(frames.record().time_step) + " fails its checksum");
}

class DamageLog {
public:
    explicit DamageLog(const DamageVisitor* visitor = nullptr) : visitor_(visitor) {}

    void note(const BackendError& error, const StoredRecord* lost = nullptr) {
        if (count_ > 0 && error.message == last_) return;
        last_ = error.message;
        if (count_++ == 0) first_ = error.message;
        if (visitor_) (*visitor_)({error.message, lost});
    }

    /// Runs `body`. False if it raised Corrupted, which is noted. Other failures pass through.
    template <class Body> bool survive(const Body& body) {
        try {
            body();
            return true;
        } catch (const RaisedError& raised) {
            if (raised.error().kind != BackendError::Kind::Corrupted) throw;
            note(raised.error());
            return false;
        }
    }

    Result<void> outcome() const {
        if (count_ == 0) return {};
        return corrupted(first_ + (count_ == 1 ? "" : " (and " + std::to_string(count_ - 1) + " more damaged places)"));
    }

private:
    const DamageVisitor* visitor_;
    std::uint64_t count_ = 0;
    std::string first_;
    std::string last_;
};

} // namespace cairn::segment
