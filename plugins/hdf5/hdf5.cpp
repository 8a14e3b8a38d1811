// A folder of HDF5 files, each complete before it gets its name.
#include "common/lru.hpp"
#include "common/parts/backend.hpp"
#include "hdf5/table_file.hpp"

#include <cairn/plugin.hpp>

#include <fcntl.h>

#include <cinttypes>
#include <filesystem>

namespace cairn::hdf5 {
namespace {

using parts::Part;

/// An empty file that tells a store with no parts from someone else's folder.
constexpr std::string_view marker_name = "cairn-hdf5-store";
constexpr std::string_view draft_suffix = ".cairn-draft";

std::string name_of(const parts::Key& key) {
    std::array<char, 40> text{};
    return {text.data(), static_cast<std::size_t>(std::snprintf(text.data(), text.size(), "%020" PRIu64 "-%016" PRIx64,
                                                                key.sequence, key.tag))};
}

std::string name_of(const Part& part) {
    return name_of(part.key) + "-steps_" + std::to_string(part.first_step) + '_' + std::to_string(part.last_step) +
           ".h5";
}

std::optional<Part> part_named(const std::string& name) {
    Part part;
    // NOLINTNEXTLINE(cert-err34-c): a number out of range fails the comparison below.
    const int fields = std::sscanf(name.c_str(), "%" SCNu64 "-%" SCNx64 "-steps_%" SCNd64 "_%" SCNd64,
                                   &part.key.sequence, &part.key.tag, &part.first_step, &part.last_step);
    return fields == 4 && name_of(part) == name ? std::optional(part) : std::nullopt;
}

class FileWriter final : public parts::PartWriter {
public:
    FileWriter(const std::string& folder, const parts::Key& key, Compression compression)
        : folder_(folder), unfinished_{folder + '/' + name_of(key) + std::string(draft_suffix)},
          table_(posix::File::open(unfinished_.path, O_RDWR | O_CREAT | O_EXCL), compression) {}

    void append(const common::Columns& columns, std::span<const std::uint64_t> checksums) override {
        table_.append(columns, checksums);
    }

    Part finish(const Part& part, MaintenanceReport& report) override {
        posix::File file = table_.finish();
        file.sync();
        ++report.files_added;
        report.bytes_added += file.size();
        file.close();
        file.rename_to(folder_ + '/' + name_of(part));
        unfinished_.path = file.path();
        posix::sync_folder(folder_);
        unfinished_.path.clear();
        return part;
    }

private:
    struct Unfinished {
        std::string path;
        ~Unfinished() {
            if (!path.empty()) guarded([&] { posix::remove_file(path); });
        }
    };

    std::string folder_;
    Unfinished unfinished_;
    TableFile table_;
};

class Folder final : public parts::Storage {
public:
    explicit Folder(const OpenContext& context)
        : path_(context.text("path")), markers_(path_),
          compression_(context.text("compression") == "gzip" ? Compression::gzip : Compression::none) {}

    std::uint64_t block_size() const override { return std::uint64_t{64} << 10U; }

    std::optional<std::vector<Part>> list() override {
        std::vector<Part> parts;
        bool marked = false;
        std::string stranger;
        for (const std::string& name : names()) {
            if (const auto part = part_named(name)) parts.push_back(*part);
            else if (name == marker_name) marked = true;
            else if (!name.starts_with('.') && name != "lost+found") stranger = name;
        }
        if (marked || !parts.empty()) return parts;
        if (stranger.empty()) return std::nullopt;
        fail(io_error("open " + printable(path_) + ": it is not an hdf5 store, and holds " + quote(stranger)));
    }

    bool has(const Part& part) override { return markers_.has(name_of(part)); }
    std::vector<std::string> names() override { return posix::list_folder(path_).value_or(std::vector<std::string>{}); }
    common::Markers& markers() override { return markers_; }

    void create() override {
        posix::open_or_create(path_ + '/' + std::string(marker_name), O_RDONLY).close();
        posix::sync_folder(path_);
    }

    std::unique_ptr<parts::PartWriter> start(const parts::Key& key) override {
        return std::make_unique<FileWriter>(path_, key, compression_);
    }

    parts::Table read_table(const Part& part) override { return TableFile(open(part)).read_table(); }

    void read_payloads(const parts::Rows& rows, std::span<char> into) override {
        open_files_.get(rows.part.key, [&] { return std::make_shared<TableFile>(open(rows.part)); })
            ->read_payloads(rows.offset, into);
    }

    std::string describe(const Part& part) const override { return printable(path_of(part)); }

    void remove(std::span<const Part> parts, Writers writers, MaintenanceReport& report) override {
        open_files_.clear();          // An open file keeps its space.
        if (!parts.empty()) create(); // A copy of the files alone has no marker, and may be about to lose its last.
        for (const Part& part : parts) remove_counted(path_of(part), report);
        for (const std::string& name : writers == Writers::stopped ? names() : std::vector<std::string>{}) {
            if (name.ends_with(draft_suffix)) remove_counted(path_ + '/' + name, report);
        }
        posix::sync_folder(path_);
    }

    void set_aside(const Part& part, MaintenanceReport& report) {
        open_files_.clear();
        create();
        posix::File file = open(part);
        report.bytes_removed += file.size();
        file.rename_to(path_of(part) + ".damaged");
        posix::sync_folder(path_);
    }

private:
    std::string path_of(const Part& part) const { return path_ + '/' + name_of(part); }

    posix::File open(const Part& part) const {
        std::optional<posix::File> file = posix::File::open_if_present(path_of(part), O_RDONLY);
        if (file) return std::move(*file);
        fail(parts::part_has_gone(describe(part)));
    }

    static void remove_counted(const std::string& path, MaintenanceReport& report) {
        std::error_code unknown;
        const std::uintmax_t size = std::filesystem::file_size(path, unknown);
        if (!posix::remove_file(path)) return;
        ++report.files_removed;
        report.bytes_removed += unknown ? 0 : size;
    }

    static constexpr std::uint64_t most_open_files = 64;

    std::string path_;
    common::FolderMarkers markers_;
    Compression compression_;
    common::Lru<parts::Key, TableFile> open_files_{most_open_files};
};

class Hdf5Backend final : public parts::Backend {
public:
    static PluginInfo plugin_info() {
        return {.name = "hdf5",
                .summary = "A folder of HDF5 files, which h5py and h5dump can read",
                .capabilities = {Capability::persistent, Capability::atomic, Capability::checksummed,
                                 Capability::snapshot_readers, Capability::multi_process},
                .options = common::BatchLimits::after(
                    {{.name = "path", .type = OptionType::path, .help = "The store's folder", .required = true},
                     {.name = "compression",
                      .type = OptionType::choice,
                      .help = "For new files; any store can be read",
                      .default_value = "none",
                      .choices = "none|gzip"}})};
    }

    explicit Hdf5Backend(const OpenContext& context) : Backend(context, std::make_unique<Folder>(context)) {}

    Result<MaintenanceReport> repair(Writers /*writers*/, RepairMode mode, const DamageVisitor& on_damage) override {
        return repair_with(mode, on_damage, std::bind_front(&Folder::set_aside, &static_cast<Folder&>(storage())));
    }
};

} // namespace
} // namespace cairn::hdf5

CAIRN_EXPORT_PLUGIN(cairn::hdf5::Hdf5Backend)
