#include "tiered/spool.hpp"

#include "common/segment/damage_log.hpp"
#include "common/segment/frame_reader.hpp"
#include "common/segment/survey.hpp"

#include <cairn/text.hpp>

namespace cairn::tiered {

using segment::FrameKind;
using segment::SegmentName;
using segment::State;

SpoolFile::SpoolFile(file::Folder& folder, const SegmentName& name, bool helped)
    : writer(folder.path(), name, helped), sources(folder, printable(folder.path())) {
    sources.get(name);
}

void Stretch::replay(RecordBackend& target) const {
    const SegmentName& name = file->writer.name();
    segment::FrameReader frames(false);
    frames.attach(file->sources.get(name), name.seed(), end);
    for (std::uint64_t at = begin; at < end;) {
        const auto write_event = [&](Writer& writer) {
            while (true) {
                if (!frames.read_head(at)) fail(segment::damaged_frame(frames, at));
                at = frames.end();
                if (frames.kind() != FrameKind::record) return;
                const std::optional<StoredRecord> record = frames.read_whole();
                if (!record) fail(segment::damaged_payload(frames));
                writer.write(*record).value();
            }
        };
        // Each record has its epoch already.
        target.with_writer({}, Durability::relaxed, write_event).value();
    }
}

std::size_t Spool::survey() {
    std::size_t with_commits = 0;
    for (const SegmentName& name : segment::survey(folder_, printable(path())).value_or(std::vector<SegmentName>{})) {
        generation_ = std::max(generation_, name.origin.generation);
        if (name.state != State::temporary) ++with_commits;
    }
    return with_commits;
}

void Spool::add(const RecordView& record) {
    if (!in_event() && (files_.empty() || !files_.back()->takes_events)) {
        folder_.make_store(); // Each time, since cleaners empty local disks.
        const SegmentName name{{++generation_, segment::random_word()}};
        files_.push_back(std::make_shared<SpoolFile>(folder_, name, helped_));
    }
    files_.back()->writer.add(record);
}

void Spool::commit() {
    if (!in_event()) return;
    file::OpenSegment& writer = files_.back()->writer;
    const std::uint64_t before = writer.committed_size();
    writer.commit(Durability::relaxed);
    committed_ += writer.committed_size() - before;
    undrained_.reset();
}

void Spool::discard() {
    if (!in_event()) return;
    SpoolFile& last = *files_.back();
    if (!last.writer.has_commits()) return files_.pop_back();
    if (!guarded([&] { return last.writer.discard(); }).value_or(false)) last.takes_events = false;
    remove_drained();
}

std::vector<Stretch> Spool::cut() {
    // Not while an earlier file waits, or each failed try would cost another.
    if (files_.size() == 1) files_.front()->takes_events = false;
    std::vector<Stretch> stretches;
    for (const auto& file : files_) stretches.push_back({file, file->drained, file->writer.committed_size()});
    return stretches;
}

void Spool::note_drained(const std::vector<Stretch>& stretches) {
    for (const Stretch& stretch : stretches) {
        stretch.file->drained = stretch.end;
        drained_ += stretch.end - stretch.begin;
    }
    undrained_.reset();
    remove_drained();
}

void Spool::remove_drained() {
    while (!files_.empty()) {
        const SpoolFile& first = *files_.front();
        if (first.writer.in_event() || first.drained < first.writer.committed_size()) return;
        // One that stays loses nothing, and the next start mentions it.
        guarded([&] { folder_.remove(first.writer.name().in_state(State::open)); });
        files_.pop_front();
    }
}

std::shared_ptr<const Undrained> Spool::undrained() {
    if (undrained_ || backlog() == 0) return undrained_;
    std::vector<segment::SharedSegment> pieces;
    for (const auto& file : files_) {
        if (file->drained == file->writer.committed_size()) continue;
        std::ranges::move(file->writer.indexed(file->sources), std::back_inserter(pieces));
    }
    const segment::Catalog nothing({});
    return undrained_ = std::make_shared<Undrained>(Undrained{{files_.begin(), files_.end()}, {nothing, pieces}});
}

} // namespace cairn::tiered
