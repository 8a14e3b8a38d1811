// Twists on what reaches the disk, and on what is made of it afterwards.
#include "twisting.hpp"

#include "common/posix.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace cairn::broken {
namespace {

namespace fs = std::filesystem;

bool touch(const fs::path& file) {
    return guarded([&] { posix::File::open(file, O_WRONLY | O_CREAT); }).has_value();
}

void ignore_read_only() {
    edit<&Table::open>(+[](cairn_open_args& args) { args.read_only = 0; });
}

void hold_relaxed_commits() {
    parts.writes_on = [](Occasion occasion) { return occasion != Occasion::relaxed_commit; };
}

void commit_each_record() {
    parts.waits_for_commit = false;
    before<&Table::write>([] { usleep(1000); });
}

void ignore_other_writers() {
    parts.notices_other_writers = false;
}

void leave_a_lock_file() {
    refuse_if<&Table::open_writer>([] { return fs::exists(seen.folder / "lock"); });
    after<&Table::open_writer>([](cairn_status) { touch(seen.folder / "lock"); });
    before<&Table::commit>([] { fs::remove(seen.folder / "lock"); });
}

void keep_erased_log() {
    before<&Table::erase>([] { fs::copy_file(log_file(), seen.folder / "old"); });
}

void map_the_log() {
    before<&Table::find>([] {
        static const auto file = posix::File::open(log_file(), O_RDONLY);
        static const auto size = file.size();
        static const auto* bytes = static_cast<char*>(mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor(), 0));
        counter = static_cast<unsigned char>(bytes[size - 1]);
    });
}

bool is_damaged(const std::shared_ptr<const Entry>& entry) {
    return entry->damaged;
}

Twists opening_twists() {
    return {
        {"errors.unknown-id", misreport<&Table::find, CAIRN_NOT_FOUND, CAIRN_IO_ERROR>},
        {"errors.absent-store", misreport<&Table::open_reader, CAIRN_IO_ERROR, CAIRN_NOT_FOUND>},
        {"errors.names-the-place", [] { refuse_if<&Table::open_reader>([] { return !fs::exists(log_file()); }); }},
        {"errors.foreign-store",
         [] {
             before<&Table::open_writer>([] { flag = fs::is_regular_file(seen.folder) && fs::remove(seen.folder); });
         }},
        {"errors.unreadable-store", misreport<&Table::open_reader, CAIRN_IO_ERROR, CAIRN_NOT_FOUND>},
        {"errors.no-secrets",
         [] {
             edit<&Table::open>(+[](cairn_open_args& args) {
                 Log(args.log)("signing in with " + OpenContext(args, {}).text("token"));
             });
         }},

        {"open.creates-nothing", [] { after<&Table::open>([](cairn_status) { fs::create_directory(seen.folder); }); }},
        {"open.reading-changes-nothing", [] { before<&Table::open_reader>([] { touch(seen.folder / "readers"); }); }},
        {"open.creates-parents",
         [] { refuse_if<&Table::open_writer>([] { return !fs::exists(seen.folder.parent_path()); }); }},
        {"open.read-only", ignore_read_only},
        {"open.write-protected", [] { refuse_if<&Table::open_reader>([] { return !touch(log_file()); }); }},

        {"exists.after-writer", do_nothing<&Table::exists>},
        {"exists.unreadable", misreport<&Table::exists, CAIRN_IO_ERROR, CAIRN_OK>},
        {"exists.foreign", misreport<&Table::exists, CAIRN_IO_ERROR, CAIRN_OK>},
    };
}

Twists durability_twists() {
    return {
        {"durable.reopen", [] { before<&Table::open_writer>([] { flag = flag || fs::remove(log_file()); }); }},
        {"durable.strict-commit",
         [] { parts.writes_on = [](Occasion occasion) { return occasion == Occasion::finalize; }; }},
        {"durable.strict-covers-earlier",
         [] {
             before<&Table::write>(raise_flag);
             parts.writes_on = [](Occasion occasion) {
                 return flag.exchange(false) && occasion != Occasion::relaxed_commit;
             };
         }},
        {"durable.finalize",
         [] {
             hold_relaxed_commits();
             do_nothing<&Table::finalize>();
         }},
        {"durable.relaxed-commit", hold_relaxed_commits},
        {"durable.killed-mid-event", leave_a_lock_file},
        {"durable.strict-syncs",
         [] {
             table.open_writer = [](void* backend, auto epoch, auto, auto... rest) {
                 return good.open_writer(backend, epoch, CAIRN_RELAXED, rest...);
             };
         }},
        {"durable.finalize-syncs", do_nothing<&Table::finalize>},
        {"durable.full-disk", misreport<&Table::commit, CAIRN_IO_ERROR, CAIRN_OK>},

        {"atomic.unseen-until-commit", commit_each_record},
        {"atomic.unfinished-event", commit_each_record},
        {"atomic.random-kills", commit_each_record},
        {"processes.several-writers", ignore_other_writers},
        {"processes.one-killed", leave_a_lock_file},

        {"damage.flipped-bytes", misreport<&Table::open_reader, CAIRN_CORRUPTED, CAIRN_NOT_FOUND>},
        {"damage.never-older",
         [] { parts.after_loading = [](Entries& entries) { std::erase_if(entries, is_damaged); }; }},
        {"damage.confined",
         [] {
             parts.after_loading = [](Entries& entries) {
                 if (std::ranges::any_of(entries, is_damaged)) fail(corrupted("something is damaged"));
             };
         }},
        {"damage.list-reads-the-rest", misreport<&Table::list, CAIRN_CORRUPTED, CAIRN_OK>},
        {"damage.shrinking-file", map_the_log},
        {"verify.whole", do_nothing<&Table::verify>},
        {"verify.damaged", misreport<&Table::verify, CAIRN_CORRUPTED, CAIRN_OK>},
    };
}

Twists maintenance_twists() {
    return {
        {"refresh.commits", do_nothing<&Table::refresh>},
        {"refresh.new-store",
         [] {
             after<&Table::open_reader>(flag_a_failure);
             refuse_if<&Table::open_reader>(flag_is_up);
         }},
        {"refresh.erasures",
         [] {
             static std::uintmax_t size_read;
             before<&Table::open_reader>([] { size_read = fs::file_size(log_file()); });
             table.refresh = [](auto... arguments) -> cairn_status {
                 return fs::file_size(log_file()) > size_read ? good.refresh(arguments...) : CAIRN_OK;
             };
         }},

        {"erase.matches",
         [] {
             table.erase = [](void* backend, auto* filters, auto, auto... rest) {
                 return good.erase(backend, filters, 1, rest...);
             };
         }},
        {"erase.nothing",
         [] {
             table.erase = [](void* backend, auto* filters, std::size_t count, auto... rest) {
                 const cairn_filter all{nullptr, INT64_MIN, INT64_MAX, nullptr};
                 return good.erase(backend, count == 0 ? &all : filters, std::max<std::size_t>(count, 1), rest...);
             };
         }},
        {"erase.uncovers", [] { edit<&Table::erase>(+[](cairn_filter& filter) { filter.epoch = nullptr; }); }},
        {"erase.then-write",
         [] { after<&Table::erase>([](cairn_status) { flag = fs::is_empty(log_file()) && fs::remove(log_file()); }); }},
        {"erase.durable",
         [] {
             keep_erased_log();
             after<&Table::open>([](cairn_status) {
                 if (fs::exists(seen.folder / "old")) fs::rename(seen.folder / "old", log_file());
             });
         }},
        {"erase.frees-space", keep_erased_log},
        {"erase.read-only", ignore_read_only},
        {"erase.beside-writer", ignore_other_writers},

        {"compact.keeps-answers",
         [] {
             before<&Table::compact>([] {
                 good.refresh(seen.backend, &unheard);
                 parts.replaces = [](const Record& later, const Record& earlier) {
                     return later.time_step == earlier.time_step;
                 };
             });
         }},
        {"compact.killed",
         [] {
             before<&Table::compact>([] {
                 fs::rename(log_file(), seen.folder / "aside");
                 usleep(500'000);
                 fs::rename(seen.folder / "aside", log_file());
             });
         }},
        {"compact.beside-writer", ignore_other_writers},

        {"repair.keeps-the-rest", [] { after<&Table::repair>([](cairn_status) { fs::resize_file(log_file(), 0); }); }},
        {"repair.deletes-nothing",
         [] { after<&Table::repair>([](cairn_status) { fs::remove(seen.folder / "damaged"); }); }},
        {"repair.dry-run",
         [] {
             table.repair = [](void* backend, std::int32_t stopped, std::int32_t /*dry_run*/, auto... rest) {
                 return good.repair(backend, stopped, 0, rest...);
             };
         }},
        {"repair.sound", [] { before<&Table::repair>([] { fs::copy_file(log_file(), seen.folder / "damaged"); }); }},
    };
}

} // namespace

Twists store_twists() {
    Twists all = opening_twists();
    all.merge(durability_twists());
    all.merge(maintenance_twists());
    return all;
}

} // namespace cairn::broken
