#include "ngsr/appender.hpp"

#include "common/catalog.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <filesystem>

namespace cairn::ngsr {

namespace {

constexpr std::size_t buffer_size = std::size_t{512} << 10U;
constexpr std::uint64_t writeback_size = std::uint64_t{2} << 20U;
constexpr std::string_view one_writer_rule = "another process is writing it; give each its own file with {{rank}}";

posix::File open_for_append(const std::string& path) {
    // With O_APPEND, a second writer that no lock kept out cannot overwrite this one's records.
    return posix::open_or_create(path, O_RDWR | O_APPEND);
}

/// Fills a new file with ranges of `original`, durably, or else leaves none.
posix::File extract(const posix::File& original, const std::string& path,
                    const std::vector<std::pair<std::uint64_t, std::uint64_t>>& ranges) {
    posix::File copy = posix::File::open(path, O_WRONLY | O_CREAT | O_EXCL);
    try {
        std::filesystem::permissions(path, std::filesystem::status(original.path()).permissions());
        Scanner source(original, 0, original.size());
        std::string buffer;
        std::uint64_t end = 0;
        for (const auto& [from, to] : ranges) {
            source.read(from, to, [&](std::string_view piece) {
                buffer += piece;
                if (buffer.size() < buffer_size) return;
                copy.write_at(std::exchange(end, end + buffer.size()), buffer);
                buffer.clear();
            });
        }
        copy.write_at(end, buffer);
        copy.sync();
    } catch (...) {
        guarded([&] { posix::remove_file(path); });
        throw;
    }
    return copy;
}

} // namespace

Appender::Appender(const std::string& path, const Stamp& sound, const Log& log, Moves moves)
    : file_(open_for_append(path)) {
    lock();
    const Stamp found = Stamp::of(file_);
    end_ = found.size;
    if (found != sound) {
        Scanner scanner(file_, 0, found.size);
        while (scanner.next()) {
        }
        if (const auto& flaw = scanner.flaw()) {
            if (!flaw->torn && moves == Moves::torn_tail) fail(corrupted("append to " + flaw->message));
            set_aside(scanner, found.size, log);
        }
        end_ = scanner.whole_end();
        posix::sync_folder(folder_of(path));
    }
    committed_end_ = synced_end_ = writeback_end_ = end_;
    buffer_.reserve(buffer_size);
}

Appender::~Appender() {
    // Closing alone would leave the lock to any child that was forked meanwhile.
    if (file_.descriptor() >= 0 && !is_inherited()) ::flock(file_.descriptor(), LOCK_UN);
}

void Appender::lock() {
    // Any other failure means a file system without locks, as Lustre and NFS often are.
    if (::flock(file_.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        fail(io_error("append to " + printable(file_.path()) + ": " + std::string(one_writer_rule)));
    }
}

void Appender::require_sole_writer() const {
    if (Stamp::of(file_).size == end_) return;
    fail(io_error("append to " + printable(file_.path()) + ": " + std::string(one_writer_rule)));
}

void Appender::set_aside(Scanner& scanner, std::uint64_t size, const Log& log) {
    std::string side;
    for (int number = 1; side.empty() || std::filesystem::exists(side); ++number) {
        side = file_.path() + std::string(torn_suffix) + std::to_string(number);
    }
    extract(file_, side, {{scanner.whole_end(), size}}).close();
    posix::sync_folder(folder_of(side));
    file_.truncate(scanner.whole_end());
    file_.sync();
    log(scanner.flaw().value_or(Flaw{}).message + "; its bytes are now in " + printable(side));
}

void Appender::add(const RecordView& record) {
    if (broken_) fail(io_error("append to " + printable(file_.path()) + ": an earlier sync failed"));
    const HeaderBytes header = Header::of(record).encode();
    buffer_.insert(buffer_.end(), header.begin(), header.end());
    buffer_.insert(buffer_.end(), record.id.begin(), record.id.end());
    // Every write ends with a whole record, so that a kill between two of them tears nothing.
    if (buffer_.size() + record.payload.size() > buffer_size) write(record.payload);
    else buffer_.insert(buffer_.end(), record.payload.begin(), record.payload.end());
}

void Appender::write(std::span<const char> payload) {
    written_in_event_ = true;
    const std::uint64_t start = std::exchange(end_, end_ + buffer_.size() + payload.size());
    file_.write_at(start, buffer_, payload);
    buffer_.clear();
    if (end_ - writeback_end_ < writeback_size || writeback_.pending()) return;
    writeback_range_ = {writeback_end_, end_ - writeback_end_};
    writeback_end_ = end_;
    // Only within a long event: a process with one thread makes cheaper system calls.
    writeback_.start_or_run(end_ - committed_end_ > buffer_size && has_spare_core());
}

void Appender::commit(Durability durability) {
    if (!buffer_.empty()) write({});
    if (durability == Durability::strict) sync();
    committed_end_ = end_;
    written_in_event_ = false;
}

void Appender::discard() {
    buffer_.clear();
    if (!std::exchange(written_in_event_, false)) return;
    const bool was_broken = std::exchange(broken_, true);
    if (file_.size() > end_) require_sole_writer();
    file_.truncate(committed_end_);
    end_ = committed_end_;
    writeback_end_ = std::min(writeback_end_, end_);
    synced_end_ = std::min(synced_end_, end_);
    broken_ = was_broken;
}

void Appender::sync() {
    if (synced_end_ == end_ && !broken_) return;
    try {
        if (broken_) fail(io_error("sync " + printable(file_.path()) + ": an earlier write to it failed"));
        file_.sync();
        require_sole_writer();
    } catch (...) {
        broken_ = true;
        lost_commits_ = synced_end_ < committed_end_;
        throw;
    }
    synced_end_ = end_;
}

Stamp Appender::close() {
    writeback_.cancel();
    const Stamp stamp = Stamp::of(file_);
    ::flock(file_.descriptor(), LOCK_UN);
    file_.close();
    return stamp.size == end_ ? stamp : Stamp{};
}

void Appender::rewrite_without(std::span<const Filter> filters, MaintenanceReport& report) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> kept;
    Scanner scanner(file_, 0, end_);
    while (scanner.next()) {
        if (common::passes_any(filters, scanner.record())) continue;
        if (kept.empty() || kept.back().second != scanner.offset()) kept.emplace_back(scanner.offset(), 0);
        kept.back().second = scanner.whole_end();
    }
    if (const auto& flaw = scanner.flaw()) fail(corrupted("erase from " + flaw->message));

    const std::string target = std::filesystem::canonical(file_.path());
    posix::remove_file(target + std::string(rewrite_suffix));
    posix::File copy = extract(file_, target + std::string(rewrite_suffix), kept);
    require_sole_writer();
    broken_ = true;
    copy.rename_to(target);
    posix::sync_folder(folder_of(target));
    ++report.files_removed;
    ++report.files_added;
    report.bytes_removed += end_;
    report.bytes_added += copy.size();
}

} // namespace cairn::ngsr
