// Sinks for `Reader::find` that put a payload straight into one block of the caller's memory.
#pragma once

#include <cairn/query.hpp>
#include <cairn/result.hpp>
#include <cairn/text.hpp>

#include <algorithm>
#include <span>
#include <string>

namespace cairn {

class MemorySink : public RecordSink {
public:
    void begin(const StoredRecord& record) final {
        left_ = {room_for(record), record.payload_size};
        append(record.payload);
    }
    void append(std::span<const char> piece) final {
        // GCC 12 makes a byte loop of std::ranges::copy.
        std::copy_n(piece.data(), piece.size(), extend(piece.size()).data());
    }
    std::span<char> extend(std::size_t size) final {
        if (size > left_.size()) fail(io_error("the backend gave more of a payload than it had announced"));
        return std::exchange(left_, left_.subspan(size)).first(size);
    }

private:
    /// Memory for `record.payload_size` bytes. What it throws fails the lookup.
    virtual char* room_for(const StoredRecord& record) = 0;

    std::span<char> left_;
};

/// Fills `memory`. A payload of any other size is IOError, and leaves it as it was.
class ExactSink final : public MemorySink {
public:
    explicit ExactSink(std::span<char> memory) : memory_(memory) {
        // Loading it overlaps the lookup. Otherwise the copy's stores wait for it, and hold up all that follow.
        constexpr std::size_t line = 64;
        constexpr std::size_t most = 2048;
        for (std::size_t at = 0; at < std::min(memory.size(), most); at += line) __builtin_prefetch(&memory[at], 1);
    }

    /// Of the record that was found, without its id.
    const RecordView& fields() const { return fields_; }

private:
    char* room_for(const StoredRecord& record) override {
        if (record.payload_size != memory_.size()) {
            fail(io_error("find " + quote(record.id) + ": its payload has " + std::to_string(record.payload_size) +
                          " bytes, and the memory to fill has " + std::to_string(memory_.size())));
        }
        fields_ = {{}, record.time_step, record.simulation_timestamp, memory_, record.checkpoint_epoch};
        return memory_.data();
    }

    std::span<char> memory_;
    RecordView fields_;
};

} // namespace cairn
