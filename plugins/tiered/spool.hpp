// This process's own segments in the spool folder. One thread at a time may call it.
#pragma once

#include "common/segment/catalog.hpp"
#include "file/folder.hpp"
#include "file/open_segment.hpp"

#include <deque>

namespace cairn::tiered {

/// A segment that is never sealed or synced, since it lives only until it has drained.
struct SpoolFile {
    SpoolFile(file::Folder& folder, const segment::SegmentName& name, bool helped);

    file::OpenSegment writer;
    segment::SourceCache sources; ///< Holds the file open, so that Readers outlast its removal.
    std::uint64_t drained = sizeof(segment::Header);
    bool takes_events = true;
};

/// Whole events that have yet to drain. Any thread may read them.
struct Stretch {
    std::shared_ptr<SpoolFile> file;
    std::uint64_t begin = 0;
    std::uint64_t end = 0;

    /// Commits each event to `target`, relaxed and in order.
    void replay(RecordBackend& target) const;
};

/// What a Reader sees of the spool. Any thread may search it.
struct Undrained {
    std::vector<std::shared_ptr<SpoolFile>> files;
    segment::Catalog catalog;
};

class Spool {
public:
    Spool(std::string path, bool helped) : folder_(std::move(path), helped), helped_(helped) {}

    const std::string& path() const { return folder_.path(); }
    /// The segments in the folder that have commits, whoever wrote them. Raises IOError if it is foreign.
    std::size_t survey();

    /// Bytes, counted from the opening of the backend.
    std::uint64_t committed() const { return committed_; }
    std::uint64_t drained() const { return drained_; }
    std::uint64_t backlog() const { return committed_ - drained_; }
    bool in_event() const { return !files_.empty() && files_.back()->writer.in_event(); }

    void add(const RecordView& record);
    void commit();
    void discard();

    /// All that has yet to drain. Later events go to a new file, so that these can be removed whole.
    std::vector<Stretch> cut();
    void note_drained(const std::vector<Stretch>& stretches);
    /// Null if there is nothing.
    std::shared_ptr<const Undrained> undrained();

private:
    void remove_drained();

    file::Folder folder_;
    bool helped_;
    std::uint64_t generation_ = 0;
    std::deque<std::shared_ptr<SpoolFile>> files_;
    std::uint64_t committed_ = 0;
    std::uint64_t drained_ = 0;
    std::shared_ptr<const Undrained> undrained_; // Null when it is out of date.
};

} // namespace cairn::tiered
