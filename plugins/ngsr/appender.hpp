// Writes the one file that is this process's own.
#pragma once

#include "common/threads.hpp"
#include "ngsr/files.hpp"
#include "ngsr/scanner.hpp"

#include <cairn/plugin/options.hpp>

namespace cairn::ngsr {

class Appender {
public:
    /// What may be moved to a side file, with all that follows it.
    enum class Moves { torn_tail, any_flaw };

    /// Creates or opens the file, locks it where locks work, and moves a flaw to a side file. One that may not be moved
    /// is Corrupted, since nothing appended after it could be read. A file that has the stamp `sound` is not scanned.
    Appender(const std::string& path, const Stamp& sound, const Log& log, Moves moves = Moves::torn_tail);
    Appender(const Appender&) = delete;
    Appender& operator=(const Appender&) = delete;
    ~Appender();

    void add(const RecordView& record);
    /// Hands the event to the kernel, and if strict to the device.
    void commit(Durability durability);
    /// Takes back what the event has written.
    void discard();
    void sync();
    /// REQUIRES: no event is under way.
    Stamp close();

    std::uint64_t committed_end() const { return committed_end_; }
    /// Whether a failed sync may have cost records that were already committed.
    bool lost_commits() const { return lost_commits_; }
    /// After a failed sync or discard it takes no more.
    bool broken() const { return broken_; }
    /// True in the child of a fork, which may only destroy it.
    bool is_inherited() const { return process_.is_another(); }

    /// Replaces the file, all at once, by a copy without the records that pass `filters`. It takes no more after that.
    /// REQUIRES: no event is under way.
    void rewrite_without(std::span<const Filter> filters, MaintenanceReport& report);

private:
    void lock();
    void set_aside(Scanner& scanner, std::uint64_t size, const Log& log);
    void write(std::span<const char> payload);
    void require_sole_writer() const;

    OwningProcess process_;
    posix::File file_;
    std::vector<char> buffer_;
    std::uint64_t end_ = 0;
    std::uint64_t committed_end_ = 0;
    std::uint64_t synced_end_ = 0;
    std::uint64_t writeback_end_ = 0;
    bool written_in_event_ = false;
    bool lost_commits_ = false;
    bool broken_ = false;

    std::pair<std::uint64_t, std::uint64_t> writeback_range_; // Its offset and size.
    Task writeback_{[this] { file_.start_writeback(writeback_range_.first, writeback_range_.second); }};
};

} // namespace cairn::ngsr
