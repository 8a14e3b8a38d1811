// Where segments are kept: the seam between the format and a folder or a bucket. Failures are raised.
#pragma once

#include "common/segment/name.hpp"

#include <cairn/result.hpp>

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace cairn::common {
class Markers;
}

namespace cairn::segment {

/// The bytes of one segment. Any thread may call it.
class Source {
public:
    virtual ~Source() = default;
    /// For messages.
    virtual std::string location() const = 0;
    virtual std::uint64_t size() = 0;
    /// Fills `into`, short of that only at the end. Returns the count.
    virtual std::size_t read(std::uint64_t offset, std::span<char> into) = 0;
    /// A hint that all of this range will soon be read, in order.
    virtual void expect(std::uint64_t /*offset*/, std::uint64_t /*size*/) {}
};

inline Failure damage_in(const Source& source, std::uint64_t offset, const std::string& fault) {
    return corrupted("read " + source.location() + " at byte " + std::to_string(offset) + ": " + fault);
}

/// Where a segment's bytes go, in order. It lends a buffer, so that most appends are one copy.
class Output {
public:
    virtual ~Output() = default;

    void append(std::span<const char> bytes) {
        if (bytes.size() >= room_.size()) return overflow(bytes);
        std::copy(bytes.begin(), bytes.end(), room_.begin());
        room_ = room_.subspan(bytes.size());
    }

    /// Passes on all that was appended.
    virtual void flush() = 0;
    /// Makes all that was flushed safe from `rewind`.
    virtual void keep() = 0;
    /// Drops what came after the last `keep`. False if a reader could have seen some of it. Then no more records may
    /// follow, since that reader could join the two into an event that never was.
    virtual bool rewind() = 0;

protected:
    /// Takes bytes that would fill the room, and sets a new room.
    virtual void overflow(std::span<const char> bytes) = 0;

    std::span<char> room_;
};

/// A segment being written under its temporary name. Destroying it unpublished removes what nobody can need.
class Draft : public Output {
public:
    /// Makes it durable, and then visible under its sealed name. Returns its size.
    virtual std::uint64_t publish(const SegmentName& sealed) = 0;
};

class Volume {
public:
    virtual ~Volume() = default;
    /// Every name in the store, ours or not. Nothing where the place itself does not exist.
    virtual std::optional<std::vector<std::string>> list() = 0;
    /// Null if it has gone. An unsealed segment is followed to its new name.
    virtual std::shared_ptr<Source> open(const SegmentName& name) = 0;
    virtual std::unique_ptr<Draft> create(const SegmentName& temporary) = 0;
    /// Not durable until `sync`. It is no error if the segment has gone already.
    virtual void remove(const SegmentName& name) = 0;
    /// Gives a segment the name `name.set_aside()`, where it can be done in one step. Not durable until `sync`.
    /// False leaves the caller to copy it.
    virtual bool rename_aside(const SegmentName& /*name*/) { return false; }
    virtual void sync() = 0;
    /// The same place, by plain names.
    virtual std::unique_ptr<common::Markers> markers() = 0;
    /// How many Sources to keep open.
    virtual std::size_t open_limit() const = 0;
    /// Whether a read is a request, which costs as much as a megabyte or so in transit.
    virtual bool is_remote() const { return false; }
};

} // namespace cairn::segment
