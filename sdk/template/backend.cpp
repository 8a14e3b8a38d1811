// A complete cairn backend that keeps its records in one SQLite file. Copy it, and replace the storage with yours.
//
// Commits wait in memory and go to the file many at a time, since engines commit once per record and a transaction
// costs several syncs. It uses the rollback journal: a write-ahead log cannot be read on a read-only mount.
#include "database.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

namespace {

using namespace cairn;

constexpr std::int64_t application_id = 0x6361726e; // Tells our files from other databases.
constexpr const char* schema = R"(
    CREATE TABLE records (written INTEGER PRIMARY KEY, id BLOB, step INTEGER, time INTEGER, epoch INTEGER,
                          payload BLOB, UNIQUE (id, step, epoch, time));
    CREATE INDEX by_time ON records (id, time, epoch);)";

/// Makes a folder and its parents, so that they survive a power cut.
void make_folder(const std::filesystem::path& folder) {
    if (std::filesystem::exists(folder)) return;
    make_folder(folder.parent_path());
    std::filesystem::create_directory(folder);
    const int parent = open(folder.parent_path().c_str(), O_RDONLY | O_CLOEXEC);
    const int error = parent < 0 || fsync(parent) != 0 ? errno : 0;
    if (parent >= 0) close(parent);
    if (error != 0) throw std::filesystem::filesystem_error("sync", folder, {error, std::generic_category()});
}

/// Behind a link that leads nowhere, as to a volume that is not mounted, nobody can say that there is no store.
bool is_there(const std::filesystem::path& path) {
    if (std::filesystem::exists(path)) return true;
    if (std::filesystem::is_symlink(path)) fail(io_error("follow " + printable(path.string()) + ": it leads nowhere"));
    is_there(path.parent_path());
    return false;
}

class SqliteBackend final : public kit::Backend {
public:
    static PluginInfo plugin_info() {
        return {.name = "sqlite",
                .summary = "Records in one SQLite file",
                .capabilities = {Capability::persistent, Capability::atomic, Capability::multi_process},
                .max_payload = 900 << 20, // A row holds at most 10^9 bytes.
                .options = {{.name = "path", .type = OptionType::path, .help = "The database file", .required = true},
                            {.name = "buffer",
                             .type = OptionType::size,
                             .help = "How much of relaxed commits may wait in memory",
                             .default_value = "16MiB"}}};
    }

    /// Touches nothing: the store may not exist yet.
    explicit SqliteBackend(const OpenContext& context)
        : Backend(context), path_(context.text("path")), buffer_limit_(context.size("buffer")) {}

    // Extensions. Each is optional, and overriding one declares it.

    Result<void> list(const Filter& filter, Payloads payloads, const RecordVisitor& visit) override {
        const std::lock_guard lock(mutex_);
        auto rows = filtered(select(payloads), filter, " ORDER BY written");
        while (rows.step() && visit(record_in(rows))) {
        }
        return {};
    }

    Result<bool> exists() override {
        const std::lock_guard lock(mutex_);
        return is_made();
    }

    /// Every lookup reads the file as it is, so there is nothing to forget.
    Result<void> refresh() override { return {}; }

    Result<MaintenanceReport> erase(std::span<const Filter> filters, Writers /*writers*/) override {
        const auto change = lock_for_change("erase from");
        const std::lock_guard lock(mutex_);
        database().transaction([&] {
            for (const Filter& filter : filters) filtered("DELETE FROM records", filter, "").step();
        });
        return MaintenanceReport{};
    }

private:
    // The six hooks. The kit keeps the in-flight slot, scopes, limits and epochs, and turns exceptions into errors.

    void begin_event() override {
        const std::lock_guard lock(mutex_);
        if (!is_made()) make_store();
    }

    void write_record(const RecordView& record) override { event_.emplace_back(record); }

    void commit_event(Durability durability) override {
        const std::lock_guard lock(mutex_);
        std::uint64_t size = waiting_size_;
        for (const Record& record : event_) size += sizeof record + record.id.size() + record.payload.size();
        if (durability == Durability::strict || size > buffer_limit_) {
            store_waiting_and(event_);
        } else {
            waiting_.insert(waiting_.end(), std::move_iterator(event_.begin()), std::move_iterator(event_.end()));
            waiting_size_ = size;
        }
        event_.clear();
    }

    void discard_event() override { event_.clear(); }

    void make_durable() override {
        const std::lock_guard lock(mutex_);
        store_waiting_and({});
    }

    std::unique_ptr<kit::View> open_view() override {
        struct View final : kit::View {
            explicit View(SqliteBackend& owner) : backend(owner) {}
            bool find(const Query& query, RecordSink& sink) override { return backend.find(query, sink); }
            SqliteBackend& backend;
        };
        return std::make_unique<View>(*this);
    }

    bool find(const Query& query, RecordSink& sink) {
        const char* match = "step = (SELECT max(step) FROM records WHERE id = ?1) AND ?2 NOT NULL";
        if (query.kind == Query::Kind::at_step) match = "step = ?2";
        if (query.kind == Query::Kind::at_time) match = "time = ?2";
        const std::string winner = " WHERE written = (SELECT written FROM records WHERE id = ?1 AND " +
                                   std::string(match) + " ORDER BY epoch DESC, written DESC LIMIT 1)";
        const std::lock_guard lock(mutex_);
        auto row = database().query(select(Payloads::read) + winner, query.id, query.value);
        if (!row.step()) return false;
        sink.begin(record_in(row));
        return true;
    }

    static std::string select(Payloads payloads) {
        return std::string("SELECT id, step, time, epoch, length(payload), ") +
               (payloads == Payloads::read ? "payload" : "x''") + " FROM records";
    }

    static StoredRecord record_in(const Statement& row) {
        return {{row.bytes(0), row.integer(1), row.integer(2), row.bytes(5), row.integer(3)},
                static_cast<std::uint64_t>(row.integer(4))};
    }

    // All below needs `mutex_`.

    /// A condition that does not apply is left out, so that an exact id goes through the index.
    Statement filtered(const std::string& start, const Filter& filter, const char* end) {
        const std::string where = std::string(" WHERE step BETWEEN ?1 AND ?2 AND ") +
                                  (filter.id ? "id = ?3" : "?3 NOT NULL") + " AND " +
                                  (filter.epoch ? "epoch = ?4" : "?4 NOT NULL");
        return database().query(start + where + end, filter.first_step, filter.last_step, filter.id.value_or(""),
                                filter.epoch.value_or(0));
    }

    /// The store, with every commit in it. An absent store is an error, never an empty one.
    Database& database() {
        if (!is_made()) fail(io_error("read " + location() + ": there is no store there"));
        store_waiting_and({});
        return *database_;
    }

    /// After a failure the earlier commits still wait, so none is lost.
    void store_waiting_and(const std::vector<Record>& event) {
        if (waiting_.empty() && event.empty()) return;
        const auto insert = [&](const Record& record) {
            database_
                ->query("REPLACE INTO records VALUES (NULL, ?1, ?2, ?3, ?4, ?5)", record.id, record.time_step,
                        record.simulation_timestamp, record.checkpoint_epoch, record.payload)
                .step();
        };
        database_->transaction([&] {
            for (const Record& record : waiting_) insert(record);
            for (const Record& record : event) insert(record);
        });
        waiting_.clear();
        waiting_size_ = 0;
    }

    bool is_made() {
        if (made_ || (!database_ && !is_there(path_))) return made_;
        // Even a reader asks to write, to roll back what a killed writer left. SQLite falls back to reading.
        if (!database_) database_ = std::make_unique<Database>(path_, SQLITE_OPEN_READWRITE);
        auto row = database_->query("SELECT application_id, (SELECT count(*) FROM sqlite_master) "
                                    "FROM pragma_application_id");
        row.step();
        made_ = row.integer(0) == application_id;
        if (!made_ && row.integer(1) > 0) fail(io_error("open " + location() + ": it is another program's database"));
        return made_;
    }

    void make_store() {
        make_folder(path_.parent_path());
        database_ = std::make_unique<Database>(path_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
        database_->run("PRAGMA auto_vacuum = FULL"); // The file then shrinks when records are erased.
        database_->transaction([&] {
            // Another process may have got there first.
            if (!is_made()) database_->run(schema + ("PRAGMA application_id = " + std::to_string(application_id)));
        });
    }

    std::filesystem::path path_;
    std::uint64_t buffer_limit_;
    std::vector<Record> event_; // Only the writing hooks use it, and the kit calls them one at a time.

    std::mutex mutex_;
    std::unique_ptr<Database> database_;
    bool made_ = false;
    std::vector<Record> waiting_;
    std::uint64_t waiting_size_ = 0;
};

} // namespace

CAIRN_EXPORT_PLUGIN(SqliteBackend)
