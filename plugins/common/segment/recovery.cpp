#include "common/segment/recovery.hpp"

#include "common/segment/frame_reader.hpp"

namespace cairn::segment {

Result<std::uint64_t> read_synced_length(Source& source, const SegmentName& name) {
    Header header{};
    const std::size_t count = source.read(0, room_of_all(std::span(&header, 1)));
    std::uint64_t length = sizeof header;
    int whole_marks = 0;
    for (const Mark& mark : header.marks) {
        if (!mark.is_whole(name.seed())) continue;
        length = std::max(length, mark.synced_length);
        ++whole_marks;
    }
    if (header.magic == magic && whole_marks > 0 && header.version != format_version) {
        return damage_in(source, 0, "this cairn cannot read format version " + std::to_string(header.version));
    }
    // Until its first sync, a power cut can leave anything in a file. Until the seal, it can tear one mark.
    if (name.state == State::open) return length;
    if (count < sizeof header) return damage_in(source, count, "the file is cut short");
    if (header.magic != magic || whole_marks < (name.state == State::sealed ? 2 : 1)) {
        return damage_in(source, 0, "the header is damaged");
    }
    return length;
}

Recovered recover(const std::shared_ptr<Source>& source, std::uint64_t seed, std::uint64_t synced_length, bool helped) {
    const std::uint64_t size = source->size();
    Recovered recovered;
    const auto note_damage = [&](std::uint64_t offset, const std::string& fault) {
        if (!recovered.damage) recovered.damage = damage_in(*source, offset, fault).value();
    };
    if (size < synced_length && synced_length > sizeof(Header)) {
        note_damage(size, "the file is cut short: " + std::to_string(synced_length) + " bytes had been synced");
        synced_length = size;
    }

    FrameReader frames(helped);
    frames.attach(source, seed, size);
    EntryLog entries;
    std::size_t committed = 0;
    recovered.frames_end = synced_length;
    for (std::uint64_t at = sizeof(Header); at < size;) {
        const bool synced = at < synced_length;
        // A synced payload is left for its lookup to check, so that damage to it affects only its own id.
        if (!frames.read_head(at) || (!synced && frames.kind() == FrameKind::record && !frames.check_payload())) {
            if (!synced) break;
            note_damage(at, "a frame fails its checksum or is cut short");
            at = frames.find_record_after(at, synced_length);
            continue;
        }
        if (frames.kind() == FrameKind::end) break;
        if (frames.kind() == FrameKind::record) {
            entries.add(frames.record().id, kit::moment_of(frames.record()), at, frames.size());
        } else {
            committed = entries.size();
            recovered.frames_end = std::max(recovered.frames_end, frames.end());
        }
        at = frames.end();
    }
    recovered.entries = entries.sort(0, committed);
    return recovered;
}

bool has_event_at(const std::shared_ptr<Source>& source, std::uint64_t seed, std::uint64_t offset) {
    FrameReader frames(false);
    frames.attach(source, seed, source->size());
    for (; frames.read_head(offset); offset = frames.end()) {
        if (frames.kind() != FrameKind::record) return frames.kind() == FrameKind::commit;
    }
    return false;
}

} // namespace cairn::segment
