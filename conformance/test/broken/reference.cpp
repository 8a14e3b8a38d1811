#include "reference.hpp"

#include "common/posix.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>

namespace cairn::broken {
namespace {

using posix::File;

/// A record in the log is this, its id and its payload.
struct Head {
    std::int64_t step, time, epoch;
    std::uint64_t id_size, payload_size, ends_event, id_sum, payload_sum, head_sum;
};

std::uint64_t sum(std::span<const char> bytes) {
    return std::hash<std::string_view>{}({bytes.data(), bytes.size()});
}

std::uint64_t sum(const Head& head) {
    return sum({reinterpret_cast<const char*>(&head), offsetof(Head, head_sum)});
}

std::string encode(const Entries& event) {
    std::string bytes;
    for (const auto& entry : event) {
        const Record& record = entry->record;
        Head head{record.time_step,
                  record.simulation_timestamp,
                  record.checkpoint_epoch,
                  record.id.size(),
                  record.payload.size(),
                  &entry == &event.back(),
                  sum(record.id),
                  sum(record.payload) + entry->damaged,
                  0};
        head.head_sum = sum(head);
        bytes.append(reinterpret_cast<const char*>(&head), sizeof head).append(record.id);
        bytes.append(record.payload.data(), record.payload.size());
    }
    return bytes;
}

void add(Entries& entries, const Entries& event) {
    for (const auto& entry : event) {
        std::erase_if(entries, [&](const auto& old) {
            return old->record.id == entry->record.id && parts.replaces(entry->record, old->record);
        });
        entries.push_back(entry);
    }
}

BackendTraits narrowed(BackendTraits traits) {
    traits.max_payload = parts.max_payload;
    return traits;
}

class View final : public kit::View {
public:
    explicit View(Snapshot entries) : entries_(std::move(entries)) {}

    bool find(const Query& query, RecordSink& sink) override {
        const Entry* best = nullptr;
        for (const auto& entry : *entries_) {
            if (entry->record.id != query.id || !kit::matches(query, kit::moment_of(entry->record))) continue;
            if (!best || parts.rank(query, entry->record) >= parts.rank(query, best->record)) best = entry.get();
        }
        if (best && best->damaged) fail(corrupted("find " + quote(query.id) + ": its payload is damaged"));
        if (best) sink.begin(best->record);
        return best != nullptr;
    }

private:
    Snapshot entries_;
};

class Reference final : public kit::Backend {
public:
    static PluginInfo plugin_info() {
        return {.name = "broken",
                .capabilities = {Capability::persistent, Capability::atomic, Capability::relaxed_survives_kill,
                                 Capability::checksummed, Capability::snapshot_readers, Capability::multi_process},
                .max_payload = Parts{}.max_payload,
                .options = {
                    {.name = "path", .type = OptionType::uri, .help = "/FOLDER, or far:///FOLDER", .required = true},
                    {.name = "token", .type = OptionType::secret, .default_value = "open sesame"},
                    {.name = "inner", .type = OptionType::backend, .help = "A child, never opened"}}};
    }

    explicit Reference(const OpenContext& context)
        : Backend(context, narrowed(context.traits())), folder_(parts.folder(context.text("path"))) {
        if (folder_.starts_with("far://")) folder_.erase(0, 6);
    }

    Result<void> list(const Filter& filter, Payloads payloads, const RecordVisitor& visit) override {
        return walk(filter, payloads, visit, [](const Damage&) {});
    }
    Result<void> verify(const RecordVisitor& on_record, const DamageVisitor& on_damage) override {
        refresh().value();
        return walk({}, Payloads::skip, on_record, on_damage);
    }
    Result<bool> exists() override { return File::open_if_present(log_path(), O_RDONLY).has_value(); }
    Result<void> refresh() override {
        const std::lock_guard lock(mutex_);
        entries_.reset();
        return {};
    }
    Result<MaintenanceReport> compact(Writers writers) override { return erase({}, writers); }

    Result<MaintenanceReport> erase(std::span<const Filter> filters, Writers /*writers*/) override {
        const auto change = lock_for_change("rewrite");
        const std::lock_guard lock(mutex_);
        const File turn = take_turn();
        Entries kept = *entries_;
        for (const Filter& filter : filters) {
            std::erase_if(kept, [&](const auto& entry) { return filter.passes(entry->record); });
        }
        replace_log(kept);
        return MaintenanceReport{};
    }

    Result<MaintenanceReport> repair(Writers /*writers*/, RepairMode mode, const DamageVisitor& on_damage) override {
        const auto change = mode == RepairMode::dry_run ? lock_writing() : lock_for_change("repair");
        if (verify([](const StoredRecord&) { return true; }, on_damage)) return MaintenanceReport{};
        if (mode == RepairMode::apply) {
            const std::lock_guard lock(mutex_);
            const File turn = take_turn();
            std::filesystem::create_hard_link(log_path(), folder_ + "/damaged");
            Entries kept = *entries_;
            std::erase_if(kept, [](const auto& entry) { return entry->damaged; });
            replace_log(kept);
        }
        return MaintenanceReport{.files_removed = 1};
    }

private:
    void replace_log(const Entries& kept) {
        File fresh = File::open(folder_ + "/next", O_WRONLY | O_CREAT | O_TRUNC);
        fresh.write_at(0, encode(kept));
        fresh.sync();
        fresh.rename_to(log_path());
        posix::sync_folder(folder_);
        log_.reset();
        entries_.reset();
    }

    void begin_event() override {
        const std::lock_guard lock(mutex_);
        if (log_) return;
        posix::make_folders(folder_);
        File::open(log_path(), O_WRONLY | O_CREAT);
        posix::sync_folder(folder_);
        take_turn();
    }
    void write_record(const RecordView& record) override {
        event_.push_back(std::make_shared<Entry>(Entry{Record(record)}));
        if (!parts.waits_for_commit) commit_event(Durability::relaxed);
    }
    void commit_event(Durability durability) override {
        store(std::exchange(event_, {}),
              durability == Durability::strict ? Occasion::strict_commit : Occasion::relaxed_commit);
    }
    void discard_event() override { event_.clear(); }
    void make_durable() override {
        if (log_) store({}, Occasion::finalize);
    }
    std::unique_ptr<kit::View> open_view() override { return std::make_unique<View>(parts.shown_to_reader(current())); }

    std::string log_path() const { return folder_ + "/log"; }

    Snapshot current() {
        const std::lock_guard lock(mutex_);
        if (!entries_) load();
        return entries_;
    }

    Result<void> walk(const Filter& filter, Payloads payloads, const RecordVisitor& visit,
                      const DamageVisitor& on_damage) {
        Result<void> result;
        for (const Snapshot entries = current(); const auto& entry : *entries) {
            if (!filter.passes(entry->record)) continue;
            StoredRecord record(entry->record);
            if (payloads == Payloads::skip || entry->damaged) record.payload = {};
            if (entry->damaged) {
                result = corrupted("read " + location() + ": the payload of " + quote(record.id) + " is damaged");
                on_damage({result.error().message, &record});
            } else if (!visit(record)) {
                return {};
            }
        }
        return result;
    }

    void store(const Entries& event, Occasion occasion) {
        const std::lock_guard lock(mutex_);
        const File turn = take_turn();
        if (parts.writes_on(occasion)) {
            const std::string bytes = unwritten_ + encode(event);
            log_->write_at(end_, bytes);
            if (occasion != Occasion::relaxed_commit) log_->sync();
            end_ += bytes.size();
            unwritten_.clear();
        } else {
            unwritten_ += encode(event);
        }
        auto next = std::make_shared<Entries>(*entries_);
        add(*next, event);
        entries_ = next;
    }

    /// Keeps other processes out while the result lives, and catches up with what they did.
    File take_turn() {
        File folder = File::open(folder_, O_RDONLY);
        if (flock(folder.descriptor(), LOCK_EX) != 0) posix::fail_with(errno, "lock", folder_);
        if (log_ && entries_ && !parts.notices_other_writers) return folder;
        const bool replaced =
            !log_ || !std::filesystem::equivalent(log_path(), "/proc/self/fd/" + std::to_string(log_->descriptor()));
        if (replaced) log_ = File::open(log_path(), O_WRONLY);
        if (replaced || !entries_ || log_->size() != end_) load();
        if (log_->size() != end_) log_->truncate(end_);
        return folder;
    }

    void load() {
        const File file = File::open(log_path(), O_RDONLY);
        std::string bytes(file.size(), '\0');
        bytes.resize(file.read_at(0, bytes));
        auto entries = std::make_shared<Entries>();
        Entries event;
        end_ = 0;
        for (std::string_view rest = bytes; rest.size() >= sizeof(Head);) {
            Head head{};
            std::memcpy(&head, rest.data(), sizeof head);
            rest.remove_prefix(sizeof head);
            if (head.head_sum != sum(head)) fail(corrupted("read " + location() + ": a record's head is damaged"));
            if (rest.size() < head.id_size + head.payload_size) break;
            const std::string_view id = rest.substr(0, head.id_size);
            const std::string_view payload = rest.substr(head.id_size, head.payload_size);
            rest.remove_prefix(id.size() + payload.size());
            if (head.id_sum != sum(id)) fail(corrupted("read " + location() + ": an id is damaged"));
            const RecordView record(id, head.step, head.time, payload, head.epoch);
            event.push_back(std::make_shared<Entry>(Entry{Record(record), head.payload_sum != sum(payload)}));
            if (head.ends_event == 0) continue;
            add(*entries, std::exchange(event, {}));
            end_ = bytes.size() - rest.size();
        }
        parts.after_loading(*entries);
        entries_ = entries;
    }

    std::string folder_;
    Entries event_;

    std::mutex mutex_;
    Snapshot entries_;
    std::optional<File> log_;
    std::uint64_t end_ = 0;
    std::string unwritten_;
};

} // namespace

const cairn_plugin& reference_table() {
    return *abi::Exported<Reference>::table();
}

} // namespace cairn::broken
