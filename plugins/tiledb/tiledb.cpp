// One TileDB array, with a fragment for each flush.
#include "common/at_exit.hpp"
#include "common/parts/backend.hpp"
#include "common/posix.hpp"
#include "tiledb/cells.hpp"
#include "tiledb/remote_markers.hpp"
#include "tiledb/remover.hpp"

#include <cairn/plugin.hpp>

#include <cstdlib>

namespace cairn::tile {
namespace {

using parts::Part;
using Settings = std::map<std::string, std::string>;

constexpr std::uint64_t microseconds_per_millisecond = 1000;

/// An engine's global can hold a backend past the end of `main`.
std::atomic<bool> library_is_torn_down = false;

/// TileDB's cloud clients ask the metadata service for credentials, and none of its settings stops them.
void require_consent_to_metadata_requests(const std::string& uri, const OpenContext& context) {
    if (context.flag("instance_credentials")) return;
    const char* disabled = std::getenv("AWS_EC2_METADATA_DISABLED");
    const bool s3 = uri.starts_with("s3://") || uri.starts_with("http");
    if (uri.starts_with("mem://") || (s3 && disabled && std::string_view(disabled) == "true")) return;
    fail(io_error("open " + printable(uri) + ": TileDB may ask the cloud's metadata service for credentials; " +
                  (s3 ? "set AWS_EC2_METADATA_DISABLED=true to prevent that, or " : "") +
                  "allow it with the option instance_credentials"));
}

class ArrayStorage final : public parts::Storage {
public:
    explicit ArrayStorage(const OpenContext& context)
        : uri_(context.text("path")), settings_(context.map("settings")),
          compressed_(context.text("compression") == "zstd") {
        constexpr std::string_view file_scheme = "file://";
        if (uri_.starts_with(file_scheme)) uri_.erase(0, file_scheme.size());
        while (uri_.size() > 1 && uri_.ends_with('/')) uri_.pop_back();
        if (uri_.starts_with('/')) local_.emplace(uri_);
        else require_consent_to_metadata_requests(uri_, context);

        // Signals are the engine's, and a node's cores are shared by its ranks.
        settings_.emplace("sm.enable_signal_handlers", "false");
        settings_.emplace("vfs.s3.install_sigpipe_handler", "false");
        settings_.emplace("sm.compute_concurrency_level", "2");
        settings_.emplace("sm.io_concurrency_level", "4");
        settings_.emplace("sm.mem.malloc_trim", "false");
        if (local_) settings_.emplace("vfs.s3.skip_init", "true");
        context_ = call("open", [&] { return std::make_unique<tiledb::Context>(tiledb::Config(settings_)); });
        if (local_) markers_ = std::make_unique<common::FolderMarkers>(uri_, hidden_prefix);
        else markers_ = call("open", [&] { return std::make_unique<RemoteMarkers>(*context_, uri_); });
        [[maybe_unused]] static const int registered = std::atexit([] { library_is_torn_down = true; });
    }

    ~ArrayStorage() override {
        if (!library_is_torn_down) return;
        // Closing them would free what TileDB's own exit handlers have freed.
        struct Kept {
            std::unique_ptr<tiledb::Context> context;
            std::unique_ptr<common::Markers> markers;
            std::shared_ptr<tiledb::Array> array;
            const Kept* earlier;
        };
        static std::atomic<const Kept*> kept = nullptr; // Within reach, so that leak checkers stay quiet.
        kept = new (std::nothrow) Kept{std::move(context_), std::move(markers_), std::move(array_), kept};
    }

    std::uint64_t block_size() const override { return std::uint64_t{1} << 20U; }

    std::optional<std::vector<Part>> list() override {
        return call("open", [&]() -> std::optional<std::vector<Part>> {
            if (!has_array()) return std::nullopt;
            // Opening fails if another process removes a fragment meanwhile.
            for (int attempts_left = 3;; --attempts_left) {
                try {
                    forget_listing();
                    return read_parts(*context_, *array());
                } catch (const tiledb::TileDBError&) {
                    if (attempts_left == 0) throw;
                }
            }
        });
    }

    void forget_listing() override {
        const std::lock_guard lock(mutex_);
        array_.reset();
    }

    bool has(const Part& part) override {
        return call("read", [&] { return has_part(*context_, *array(), part.key); });
    }

    std::vector<std::string> names() override {
        std::vector<std::string> found = local_ ? posix::list_folder(uri_).value_or(std::vector<std::string>{})
                                                : call("list", [&] { return tiledb::VFS(*context_).ls(uri_); });
        for (std::string& name : found) {
            name.erase(0, name.rfind('/') + 1);
            if (name.starts_with(hidden_prefix)) name.erase(0, hidden_prefix.size());
        }
        return found;
    }

    common::Markers& markers() override { return *markers_; }

    void create() override {
        call("create", [&] {
            const auto make = [&](const std::string& at) {
                tiledb::Array::create(at, make_schema(*context_, compressed_));
            };
            if (local_) {
                local_->require_room_for_file(0);
                return local_->create(make);
            }
            try {
                make(uri_);
            } catch (const tiledb::TileDBError&) {
                if (!has_array()) throw;
            }
        });
    }

    std::unique_ptr<parts::PartWriter> start(const parts::Key& key) override {
        return call("write", [&] { return std::make_unique<FragmentWriter>(*this, key); });
    }

    parts::Table read_table(const Part& part) override {
        parts::Table table = call("read", [&] { return tile::read_table(*context_, *array(), part.key); });
        if (table.checksums.empty()) fail(gone(part));
        return table;
    }

    void read_payloads(const parts::Rows& rows, std::span<char> into) override {
        if (!call("read", [&] { return tile::read_payloads(*context_, *array(), rows, into); })) fail(gone(rows.part));
    }

    std::string describe(const Part& part) const override {
        return printable(uri_) + " at sequence " + std::to_string(part.key.sequence);
    }

    void remove(std::span<const Part> parts, Writers writers, MaintenanceReport& report) override {
        call("erase from", [&] {
            if (!parts.empty()) remover().remove(parts, report);
            // An earlier try may have removed them, and then failed or died.
            else if (local_) local_->remove_fragments({});
            forget_listing();
            if (local_ && writers == Writers::stopped) local_->remove_leftovers(report);
        });
    }

private:
    class FragmentWriter final : public parts::PartWriter {
    public:
        FragmentWriter(ArrayStorage& storage, const parts::Key& key)
            : storage_(storage), key_(key), array_(open_array(*storage.context_, place_to_write(), TILEDB_WRITE,
                                                              key.sequence / microseconds_per_millisecond)),
              query_(*storage.context_, *array_, TILEDB_WRITE) {
            query_.set_layout(TILEDB_GLOBAL_ORDER);
        }

        void append(const common::Columns& columns, std::span<const std::uint64_t> checksums) override {
            const std::size_t rows = checksums.size();
            largest_file_ += columns.payload_offsets[rows] + columns.id_offsets[rows] + rows * sizeof(std::uint64_t);
            if (storage_.local_) storage_.local_->require_room_for_file(largest_file_);
            storage_.call("write", [&] { write_rows(query_, key_, rows_, columns, checksums); });
            rows_ += rows;
        }

        Part finish(const Part& /*part*/, MaintenanceReport& report) override {
            storage_.call("write", [&] {
                query_.finalize();
                const std::string fragment = query_.fragment_uri(0);
                const Result<void> closed = guarded([&] { array_->close(); });
                if (!closed && !draft_) guarded([&] { storage_.remover().delete_fragments({fragment}); });
                closed.value();
                if (draft_) report.bytes_added += storage_.local_.value().adopt_fragment(*draft_, fragment);
            });
            storage_.forget_listing();
            ++report.files_added;
            return {key_};
        }

    private:
        std::string place_to_write() {
            if (!storage_.local_) return storage_.uri_;
            storage_.local_->prepare(draft_.emplace(storage_.uri_));
            return draft_->path();
        }

        ArrayStorage& storage_;
        parts::Key key_;
        std::optional<DraftFolder> draft_;
        std::shared_ptr<tiledb::Array> array_;
        tiledb::Query query_;
        std::uint64_t rows_ = 0;
        std::uint64_t largest_file_ = 0;
    };

    /// Runs `work`, and gives TileDB's errors their place.
    template <class Work> auto call(const char* operation, const Work& work) const -> decltype(work()) {
        try {
            return work();
        } catch (const tiledb::TileDBError& error) {
            fail(io_error(operation + (' ' + printable(uri_)) + ": " + printable(without_secrets(error.what()))));
        }
    }

    std::string without_secrets(std::string message) const {
        for (const auto& [name, value] : settings_) {
            const auto says = [&, &name = name](const char* word) { return name.find(word) != std::string::npos; };
            if (value.empty() || !std::ranges::any_of(std::array{"key", "token", "password", "credential"}, says))
                continue;
            constexpr std::string_view mask = "***";
            for (auto at = message.find(value); at != std::string::npos; at = message.find(value, at + mask.size())) {
                message.replace(at, value.size(), mask);
            }
        }
        return message;
    }

    Failure gone(const Part& part) const { return parts::part_has_gone(describe(part)); }

    bool has_array() const {
        if (local_) return local_->has_array();
        if (tiledb::Object::object(*context_, uri_).type() == tiledb::Object::Type::Array) return true;
        if (tiledb::VFS(*context_).ls(uri_).empty()) return false;
        if (tiledb::Object::object(*context_, uri_).type() == tiledb::Object::Type::Array) return true;
        fail(io_error("open " + printable(uri_) + ": it is not a TileDB array, and is not empty"));
    }

    /// Has every part of the last listing that is still there, and all that this process has written.
    std::shared_ptr<tiledb::Array> array() {
        const std::lock_guard lock(mutex_);
        if (array_) return array_;
        std::shared_ptr<tiledb::Array> opened = open_array(*context_, uri_, TILEDB_READ, end_of_time);
        if (!is_our_schema(opened->schema())) {
            fail(io_error("open " + printable(uri_) + ": it is a TileDB array, but not a store of this plugin"));
        }
        return array_ = std::move(opened);
    }

    Remover remover() const { return {*context_, uri_, local_}; }

    std::string uri_;
    Settings settings_;
    bool compressed_;
    std::optional<LocalFolder> local_;
    std::unique_ptr<tiledb::Context> context_;
    std::unique_ptr<common::Markers> markers_;
    std::mutex mutex_;
    std::shared_ptr<tiledb::Array> array_;
};

class TiledbBackend final : public parts::Backend {
public:
    static PluginInfo plugin_info() {
        return {
            .name = "tiledb",
            .summary = "One TileDB array, in a folder or at a URI",
            .capabilities = {Capability::persistent, Capability::atomic, Capability::snapshot_readers,
                             Capability::multi_process},
            .options = common::BatchLimits::after(
                {{.name = "path", .type = OptionType::uri, .help = "The array's folder or URI", .required = true},
                 {.name = "settings", .type = OptionType::map, .help = "TileDB's own settings, such as vfs.s3.region"},
                 {.name = "compression",
                  .type = OptionType::choice,
                  .help = "Fixed when the array is created",
                  .default_value = "none",
                  .choices = "none|zstd"},
                 {.name = "instance_credentials",
                  .type = OptionType::boolean,
                  .help = "Lets TileDB ask the cloud's metadata service for credentials",
                  .default_value = "false"}})};
    }

    explicit TiledbBackend(const OpenContext& context) : Backend(context, std::make_unique<ArrayStorage>(context)) {}

private:
    void before_first_event() override {
        // TileDB makes some of its static objects when it first opens an array. Made now, they outlive the handler.
        storage().list();
        finalize_at_exit(weak_from_this(), log());
    }
};

} // namespace
} // namespace cairn::tile

CAIRN_EXPORT_PLUGIN(cairn::tile::TiledbBackend)
