#include "tiledb/local_folder.hpp"

#include "common/posix.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <cerrno>
#include <filesystem>
#include <random>
#include <set>

namespace cairn::tile {

namespace {

namespace fs = std::filesystem;

constexpr std::string_view schemas_folder = "__schema";
constexpr std::string_view fragments_folder = "__fragments";
constexpr std::string_view draft_prefix = ".cairn-draft-";

std::vector<std::string> names_in(const fs::path& folder) {
    return posix::list_folder(folder).value_or(std::vector<std::string>{});
}

std::uint64_t sync_tree(const fs::path& folder) {
    std::uint64_t size = 0;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        if (entry.is_directory()) {
            posix::sync_folder(entry.path());
        } else {
            posix::File::open(entry.path(), O_RDONLY).sync();
            size += entry.file_size();
        }
    }
    posix::sync_folder(folder);
    return size;
}

} // namespace

bool LocalFolder::has_array() const {
    const fs::path folder(path_);
    const std::vector<std::string> names = names_in(folder);
    if (!names_in(folder / schemas_folder).empty()) {
        if (!posix::list_folder(folder / commits_folder) && !names_in(folder / fragments_folder).empty()) {
            posix::fail_with(ENOENT, "list", folder / commits_folder);
        }
        return true;
    }
    for (const std::string& name : names) {
        // A creation that was killed, or is under way, has made only empty folders.
        if (name.starts_with('.') || name == "lost+found") continue;
        if (name.starts_with("__") && names_in(folder / name).empty()) continue;
        if (!names_in(folder / schemas_folder).empty()) return true;
        fail(io_error("open " + printable(path_) + ": it is not a TileDB array, and holds " + quote(name)));
    }
    return false;
}

void LocalFolder::create(const std::function<void(const std::string&)>& make) const {
    posix::make_folders(path_);
    const fs::path folder(path_);
    const fs::path draft = folder / (std::string(draft_prefix) + std::to_string(std::random_device{}()));
    const Result<void> made = guarded([&] {
        make(draft);
        sync_tree(draft / schemas_folder);
        for (const std::string& name : names_in(draft)) {
            if (name != schemas_folder) fs::create_directory(folder / name);
        }
        std::error_code error;
        fs::rename(draft / schemas_folder, folder / schemas_folder, error);
        if (error && !has_array()) posix::fail_with(error.value(), "create", path_);
        posix::sync_folder(path_);
    });
    std::error_code ignored;
    fs::remove_all(draft, ignored);
    made.value();
}

void LocalFolder::require_room_for_file(std::uint64_t size) const {
    constexpr std::uint64_t metadata = std::uint64_t{32} << 10U;
    rlimit limit{};
    if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && size + size / 8 + metadata > limit.rlim_cur) {
        posix::fail_with(EFBIG, "write", path_);
    }
}

std::uint64_t LocalFolder::sync_fragment(const std::string& uri) const {
    const fs::path folder(path_);
    const std::string name = fs::path(uri).filename();
    const std::uint64_t size = sync_tree(folder / fragments_folder / name);
    posix::sync_folder(folder / fragments_folder);
    posix::File::open(folder / commits_folder / (name + std::string(commit_suffix)), O_RDONLY).sync();
    sync_commits();
    return size;
}

void LocalFolder::sync_commits() const {
    posix::sync_folder(fs::path(path_) / commits_folder);
}

void LocalFolder::remove_leftovers(MaintenanceReport& report) const {
    const fs::path folder(path_);
    for (const std::string& name : names_in(folder)) {
        if (name.starts_with(draft_prefix)) fs::remove_all(folder / name);
    }
    std::set<std::string> committed;
    for (const fs::path name : names_in(folder / commits_folder)) {
        // TileDB's own tools can fold commits into one file, and then the names no longer tell.
        if (name.extension() == merged_commits_suffix) return;
        committed.insert(name.stem());
    }
    for (const std::string& name : names_in(folder / fragments_folder)) {
        if (!name.starts_with("__") || committed.contains(name)) continue;
        fs::remove_all(folder / fragments_folder / name);
        ++report.files_removed;
    }
}

} // namespace cairn::tile
