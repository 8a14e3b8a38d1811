// Reads and writes the checkpoint files of ngen, NOAA's water model framework.
#include "ngsr/appender.hpp"
#include "ngsr/survey.hpp"

#include <cairn/plugin.hpp>

#include <fcntl.h>

#include <set>

namespace cairn::ngsr {
namespace {

class SnapshotView final : public kit::View {
public:
    explicit SnapshotView(std::shared_ptr<const Snapshot> snapshot) : snapshot_(std::move(snapshot)) {}
    bool find(const Query& query, RecordSink& sink) override { return snapshot_->find(query, sink); }

private:
    std::shared_ptr<const Snapshot> snapshot_;
};

class NgsrBackend final : public kit::Backend {
public:
    static PluginInfo plugin_info() {
        return {
            .name = "ngsr",
            .summary = "Reads and writes ngen's own checkpoint files",
            .capabilities = {Capability::persistent, Capability::relaxed_survives_kill, Capability::snapshot_readers},
            .max_payload = max_payload,
            .options = {{.name = "path",
                         .type = OptionType::files,
                         .help = "A file, a glob to read, or a template with {{rank}} for a file per process",
                         .required = true}}};
    }

    explicit NgsrBackend(const OpenContext& context)
        : Backend(context, traits_of(context)), pattern_(context.pattern("path")), own_(context.text("path")),
          survey_(pattern_, own_) {}

    Result<void> list(const Filter& filter, Payloads payloads, const RecordVisitor& visit) override {
        snapshot()->list(filter, payloads, visit);
        return {};
    }

    Result<bool> exists() override {
        const std::vector<std::string> paths = match_files(pattern_);
        for (const std::string& path : paths) {
            const posix::File file = posix::File::open(path, O_RDONLY);
            std::string start(std::min<std::uint64_t>(Stamp::of(file).size, magic.size()), '\0');
            file.read_at(0, start);
            if (!magic.starts_with(start)) return io_error("open " + printable(path) + ": it is not an NGSR file");
        }
        return !paths.empty();
    }

    Result<void> refresh() override {
        const auto no_writes = lock_writing();
        leave_inherited_file();
        const std::lock_guard lock(survey_mutex_);
        survey_.expire();
        return {};
    }

    Result<void> verify(const RecordVisitor& on_record, const DamageVisitor& on_damage) override {
        const std::shared_ptr<const Snapshot> fresh = [&] {
            const std::lock_guard lock(survey_mutex_);
            return survey_.independent().snapshot();
        }();
        bool finished = true;
        Snapshot{fresh->contents, fresh->limit, {}}.list({}, Payloads::read, [&](StoredRecord record) {
            record.payload = {};
            return finished = on_record(record);
        });
        if (!finished || fresh->flaws.empty()) return {};
        for (const Flaw& flaw : fresh->flaws) {
            const auto lost = flaw.lost();
            on_damage({flaw.message, lost ? &*lost : nullptr});
        }
        return corrupted("verify " + fresh->flaws.front().message);
    }

    /// Erasing rewrites a file, which would cut off a live writer. So unless all writers have stopped, it touches
    /// only the file that this backend has itself been writing.
    Result<MaintenanceReport> erase(std::span<const Filter> filters, Writers writers) override {
        const auto no_writes = lock_for_change("erase from");
        leave_inherited_file();
        const std::lock_guard lock(survey_mutex_);
        MaintenanceReport report;
        std::set<std::string> folders;
        for (const std::string& path : survey_.files()) {
            // An earlier try may have replaced the file, and then failed or died before it synced the folder.
            if (const auto [folder, is_new] = folders.insert(folder_of(path)); is_new) posix::sync_folder(*folder);
            if (!has_any(path, filters)) continue;
            const bool ours = path == own_ && has_written_;
            if (ours ? in_event_ : writers != Writers::stopped) {
                ++report.files_skipped;
                continue;
            }
            if (ours && appender_) {
                sync_or_defer();
                close_own_file();
            }
            survey_.forget();
            Appender(path, ours ? sound_ : Stamp{}, log()).rewrite_without(filters, report);
        }
        return report;
    }

    /// Nothing past a flaw can be found again, so all of that goes to a side file. A cut may be a write under way.
    Result<MaintenanceReport> repair(Writers writers, RepairMode mode, const DamageVisitor& on_damage) override {
        const auto no_writes = mode == RepairMode::dry_run ? lock_writing() : lock_for_change("repair");
        const std::lock_guard lock(survey_mutex_);
        MaintenanceReport report;
        for (const std::string& path : survey_.files()) {
            const posix::File file = posix::File::open(path, O_RDONLY);
            Scanner scanner(file, 0, survey_.readable(file));
            while (scanner.next()) {
            }
            const std::optional<Flaw>& flaw = scanner.flaw();
            if (!flaw) continue;
            // With not one record in it, it may be someone else's file, or of a later version.
            if (!flaw->torn && scanner.whole_end() == 0) return corrupted("repair " + flaw->message);
            const auto lost = flaw->lost();
            on_damage({flaw->message, lost ? &*lost : nullptr});
            if (writers != Writers::stopped || (path == own_ && appender_)) {
                ++report.files_skipped;
                continue;
            }
            ++report.files_removed;
            report.bytes_removed += file.size() - scanner.whole_end();
            if (mode == RepairMode::dry_run) continue;
            survey_.forget();
            Appender(path, {}, log(), Appender::Moves::any_flaw).close();
        }
        return report;
    }

private:
    static BackendTraits traits_of(const OpenContext& context) {
        BackendTraits traits = context.traits();
        // Reads cover the files of every process, not only the one that this process writes.
        if (context.pattern("path").find('*') != std::string::npos)
            traits.location = printable(context.pattern("path"));
        return traits;
    }

    void begin_event() override {
        if (own_.empty()) {
            fail(io_error("write to " + location() + ": a glob can only be read; name a file, or use {{rank}}"));
        }
        leave_inherited_file();
        if (!appender_) {
            const std::lock_guard lock(survey_mutex_);
            if (may_have_hole_) copy_own_file();
            appender_ = std::make_unique<Appender>(own_, sound_, log());
            survey_.note_own_end(appender_->committed_end());
        }
        has_written_ = in_event_ = true;
    }

    void write_record(const RecordView& record) override {
        refuse_inherited_event();
        appender_->add(record);
    }

    void commit_event(Durability durability) override {
        refuse_inherited_event();
        try {
            appender_->commit(durability);
        } catch (const RaisedError& raised) {
            if (appender_->lost_commits()) defer(raised.error());
            throw;
        }
        in_event_ = false;
        const std::lock_guard lock(survey_mutex_);
        survey_.note_own_end(appender_->committed_end());
    }

    void discard_event() override {
        leave_inherited_file();
        if (!std::exchange(in_event_, false)) return;
        const Result<void> result = guarded([&] { appender_->discard(); });
        drop_if_broken();
        result.value();
    }

    void make_durable() override {
        leave_inherited_file();
        if (!appender_) return;
        const Result<void> result = guarded([&] { appender_->sync(); });
        if (!in_event_) drop_if_broken();
        result.value();
        const std::lock_guard lock(survey_mutex_);
        if (!in_event_) close_own_file();
    }

    std::unique_ptr<kit::View> open_view() override { return std::make_unique<SnapshotView>(snapshot()); }

    std::shared_ptr<const Snapshot> snapshot() {
        const std::lock_guard lock(survey_mutex_);
        return survey_.snapshot();
    }

    /// After a fork the parent goes on with the file, its lock and any event. The child is as any other process.
    void leave_inherited_file() {
        if (!appender_ || !appender_->is_inherited()) return;
        const std::lock_guard lock(survey_mutex_);
        appender_.reset();
        has_written_ = in_event_ = false;
        survey_.note_own_end(std::nullopt);
    }

    void refuse_inherited_event() {
        leave_inherited_file();
        if (!in_event_) fail(inherited_writer(location()));
    }

    /// The next event then opens the file afresh, and checks all of it.
    void drop_if_broken() {
        if (!appender_->broken()) return;
        const std::lock_guard lock(survey_mutex_);
        may_have_hole_ = appender_->lost_commits();
        appender_.reset();
        sound_ = {};
        survey_.note_own_end(std::nullopt);
    }

    /// After a failed sync the kernel can keep commits in its cache and never write them. The hole would hide all that
    /// is appended later, so the cached bytes go to a new file first. REQUIRES: the survey's mutex is held.
    void copy_own_file() {
        MaintenanceReport uncounted;
        survey_.forget();
        Appender(own_, {}, log()).rewrite_without({}, uncounted);
        may_have_hole_ = false;
    }

    void sync_or_defer() {
        const Result<void> result = guarded([&] { appender_->sync(); });
        if (!result) defer(result.error());
        result.value();
    }

    /// REQUIRES: the survey's mutex is held.
    void close_own_file() {
        survey_.note_own_end(std::nullopt);
        sound_ = std::exchange(appender_, nullptr)->close();
    }

    /// REQUIRES: the survey's mutex is held.
    bool has_any(const std::string& path, std::span<const Filter> filters) const {
        const posix::File file = posix::File::open(path, O_RDONLY);
        Scanner scanner(file, 0, survey_.readable(file));
        while (scanner.next()) {
            if (common::passes_any(filters, scanner.record())) return true;
        }
        if (const auto& flaw = scanner.flaw(); flaw && !flaw->torn) fail(corrupted("erase from " + flaw->message));
        return false;
    }

    std::string pattern_;
    std::string own_;

    std::unique_ptr<Appender> appender_;
    Stamp sound_; // How this backend left its file.
    bool has_written_ = false;
    bool may_have_hole_ = false;
    bool in_event_ = false;

    std::mutex survey_mutex_;
    Survey survey_;
};

} // namespace
} // namespace cairn::ngsr

CAIRN_EXPORT_PLUGIN(cairn::ngsr::NgsrBackend)
