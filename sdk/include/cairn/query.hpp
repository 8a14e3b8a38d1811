// Asking a store for records, and receiving them.
#pragma once

#include <cairn/record.hpp>

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string_view>

namespace cairn {

/// One lookup. Matches are exact, never near.
struct Query {
    enum class Kind { latest, at_step, at_time };

    std::string_view id;
    Kind kind = Kind::latest;
    std::int64_t value = 0; ///< The step or the time; unused for `latest`.
};

/// Memory of the caller's that a lookup fills, so that a payload is copied only once.
///
/// A backend calls `begin` once, then adds what is left of the payload in order, in pieces of any size. If the lookup
/// fails, the contents mean nothing. Each call throws when memory runs out.
class RecordSink {
public:
    virtual ~RecordSink() = default;

    /// Takes the fields, and as much of the payload as `record` holds. For a whole Record this is the only call.
    virtual void begin(const StoredRecord& record) = 0;
    /// Copies the next piece.
    virtual void append(std::span<const char> piece) = 0;
    /// Room for the next `size` bytes, for the backend to fill. It stays put until the lookup returns.
    virtual std::span<char> extend(std::size_t size) = 0;
};

/// A sink that fills a Record, and reuses the memory that it already has.
class RecordFiller final : public RecordSink {
public:
    explicit RecordFiller(Record& target) : target_(target) {}

    void begin(const StoredRecord& record) override {
        target_.id = record.id;
        target_.time_step = record.time_step;
        target_.simulation_timestamp = record.simulation_timestamp;
        target_.checkpoint_epoch = record.checkpoint_epoch;
        target_.payload.clear();
        if (record.payload_size > record.payload.size()) target_.payload.reserve(record.payload_size);
        target_.payload.assign(record.payload.begin(), record.payload.end());
    }
    void append(std::span<const char> piece) override {
        target_.payload.insert(target_.payload.end(), piece.begin(), piece.end());
    }
    std::span<char> extend(std::size_t size) override {
        target_.payload.resize(target_.payload.size() + size);
        return std::span(target_.payload).last(size);
    }

private:
    Record& target_;
};

/// Selects versions for `list` and `erase`. The default selects all.
struct Filter {
    std::optional<std::string_view> id = std::nullopt;
    std::int64_t first_step = std::numeric_limits<std::int64_t>::min();
    std::int64_t last_step = std::numeric_limits<std::int64_t>::max(); ///< Inclusive.
    std::optional<std::int64_t> epoch = std::nullopt;

    /// Whether the step and epoch pass, whatever the id.
    bool passes(std::int64_t step, std::int64_t checkpoint_epoch) const {
        return first_step <= step && step <= last_step && (!epoch || *epoch == checkpoint_epoch);
    }
    bool passes(const RecordView& record) const {
        return passes(record.time_step, record.checkpoint_epoch) && (!id || *id == record.id);
    }
};

enum class Payloads { skip, read };

/// Receives one record, whose bytes last until it returns. False stops the walk, which is no error.
/// It must not call the backend that is calling it. What it throws becomes the walk's error.
using RecordVisitor = std::function<bool(const StoredRecord&)>;

/// One damaged place in a store.
struct Damage {
    std::string_view message;             ///< Where it is, and what is wrong.
    const StoredRecord* record = nullptr; ///< The record that was lost, without payload, where that is known.
};
using DamageVisitor = std::function<void(const Damage&)>;

} // namespace cairn
