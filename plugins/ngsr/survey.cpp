#include "ngsr/survey.hpp"

#include "ngsr/scanner.hpp"

#include <cairn/unfinished_write.hpp>

#include <fcntl.h>

namespace cairn::ngsr {

void Contents::read(const Catalog::Version& version, RecordSink& sink) {
    const Place& place = version.place;
    const auto file = open_files_.get(place.file, [&] {
        return std::make_shared<const posix::File>(posix::File::open(paths[place.file], O_RDONLY));
    });
    const auto require = [&](bool holds) {
        if (holds) return;
        fail(io_error("read " + printable(file->path()) + " at offset " + std::to_string(place.offset) +
                      ": the file has been cut or rewritten since it was indexed"));
    };

    // One call reads the header, the id and a small payload. The rest of a large one goes straight to the caller.
    std::array<char, std::size_t{72} << 10U> buffer; // NOLINT(*-member-init): zeroing would cost more than the read.
    static_assert(sizeof buffer > header_size + max_id_size);
    StoredRecord record = version.record;
    const std::size_t prefix = header_size + record.id.size();
    const std::span<char> start = std::span(buffer).first(std::min(buffer.size(), prefix + place.size));
    require(file->read_at(place.offset, start) == start.size());
    require(std::ranges::equal(start.first(header_size), Header::of(record).encode()));
    require(std::string_view(start.data() + header_size, record.id.size()) == record.id);

    record.payload = start.subspan(prefix);
    sink.begin(record);
    if (const std::size_t rest = place.size - record.payload.size(); rest > 0) {
        require(file->read_at(place.offset + start.size(), sink.extend(rest)) == rest);
    }
}

bool Snapshot::find(const Query& query, RecordSink& sink) const {
    const auto found = contents->catalog.find(query, limit);
    for (const Flaw& flaw : flaws) {
        if (flaw.could_win(query, found ? std::optional(kit::moment_of(found->record)) : std::nullopt)) {
            fail(corrupted("find " + quote(query.id) + " in " + flaw.message));
        }
    }
    if (found) contents->read(*found, sink);
    return found.has_value();
}

void Snapshot::list(const Filter& filter, Payloads payloads, const RecordVisitor& visit) const {
    Record whole;
    RecordFiller filler(whole);
    const bool finished = contents->catalog.each(filter, limit, [&](const Contents::Catalog::Version& version) {
        if (payloads == Payloads::skip) return visit(version.record);
        contents->read(version, filler);
        return visit(RecordView(whole));
    });
    if (!finished) return;
    // A cut in one file must not speak for worse damage in another.
    for (const Flaw& flaw : flaws) {
        if (!flaw.torn) fail(corrupted("list " + flaw.message));
    }
    for (const Flaw& flaw : flaws) {
        if (flaw.could_pass(filter)) fail(unfinished_write("list " + flaw.message));
    }
}

std::vector<std::string> Survey::files() const {
    std::vector<std::string> paths = match_files(pattern_);
    if (paths.empty()) fail(io_error("read " + printable(pattern_) + ": there is no such file"));
    return paths;
}

std::uint64_t Survey::readable(const posix::File& file) const {
    const std::uint64_t size = Stamp::of(file).size;
    return own_end_ && file.path() == own_ ? std::min(size, *own_end_) : size;
}

/// Indexes what a file has gained. False if it has changed in another way.
bool Survey::catch_up(std::size_t number) {
    const posix::File file = posix::File::open(contents_->paths[number], O_RDONLY);
    Progress& progress = progress_[number];
    const Stamp stamp = Stamp::of(file);
    const std::uint64_t end = readable(file);
    if (progress.whole_end > 0) {
        HeaderBytes header{};
        file.read_at(progress.last_offset, header);
        const bool changed_in_place = stamp.size == progress.stamp.size && stamp != progress.stamp;
        if (stamp.inode != progress.stamp.inode || end < progress.whole_end || header != progress.last_header ||
            changed_in_place) {
            return false;
        }
    }

    Scanner scanner(file, progress.whole_end, end);
    const auto rank = static_cast<std::uint32_t>(number);
    limit_ = contents_->catalog.extend(
        [&](const auto& add) {
            while (scanner.next()) {
                scanner.look_ahead([&](std::string_view id) { add.expect(id); });
                const StoredRecord& record = scanner.record();
                add(record.id, kit::moment_of(record),
                    Place{scanner.offset(), static_cast<std::uint32_t>(record.payload_size), rank});
            }
        },
        rank);
    if (scanner.whole_end() > progress.whole_end) {
        progress.last_offset = scanner.offset();
        progress.last_header = Header::of(scanner.record()).encode();
    }
    progress.stamp = stamp;
    progress.whole_end = scanner.whole_end();
    progress.flaw = scanner.flaw();
    return true;
}

void Survey::read_all() {
    const std::vector<std::string> paths = files();
    const auto catch_up_with_all = [&] {
        std::size_t number = 0;
        while (number < paths.size() && catch_up(number)) ++number;
        return number == paths.size();
    };
    if (contents_ && contents_->paths == paths && catch_up_with_all()) return;
    contents_ = std::make_shared<Contents>(paths);
    progress_.assign(paths.size(), {});
    catch_up_with_all();
}

std::shared_ptr<const Snapshot> Survey::snapshot() {
    if (current_ && !own_changed_) return snapshot_;
    try {
        if (current_) {
            const auto own = std::ranges::find(contents_->paths, own_);
            current_ = own != contents_->paths.end() && catch_up(own - contents_->paths.begin());
        }
        if (!current_) read_all();
        Snapshot taken{contents_, limit_, {}};
        for (const Progress& progress : progress_) {
            if (progress.flaw) taken.flaws.push_back(*progress.flaw);
        }
        snapshot_ = std::make_shared<const Snapshot>(std::move(taken));
    } catch (...) {
        forget();
        throw;
    }
    current_ = true;
    own_changed_ = false;
    return snapshot_;
}

} // namespace cairn::ngsr
