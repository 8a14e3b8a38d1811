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

std::string commit_name_of(const fs::path& fragment) {
    return fragment.filename().string().append(commit_suffix);
}

} // namespace

DraftFolder::DraftFolder(const std::string& array)
    : path_(array + '/' + std::string(draft_prefix) + std::to_string(std::random_device{}())) {}

DraftFolder::~DraftFolder() {
    guarded([&] { fs::remove_all(path_); });
}

bool LocalFolder::has_array() const {
    const fs::path folder(path_);
    const std::vector<std::string> names = names_in(folder);
    if (!names_in(folder / schemas_folder).empty()) {
        for (const std::string& name : names) {
            if (name.starts_with(hidden_prefix) || name.find('_') != std::string::npos) continue;
            fail(io_error("open " + printable(path_) + ": TileDB cannot open an array that holds " + quote(name)));
        }
        if (!posix::list_folder(folder / commits_folder) && !names_in(folder / fragments_folder).empty()) {
            posix::fail_with(ENOENT, "list", folder / commits_folder);
        }
        return true;
    }
    for (const std::string& name : names) {
        // A creation that was killed, or is under way, has made only empty folders.
        if (name.starts_with(hidden_prefix)) continue;
        if (name.starts_with("__") && names_in(folder / name).empty()) continue;
        if (!names_in(folder / schemas_folder).empty()) return true;
        fail(io_error("open " + printable(path_) + ": it is not a TileDB array, and holds " + quote(name)));
    }
    return false;
}

void LocalFolder::create(const std::function<void(const std::string&)>& make) const {
    posix::make_folders(path_);
    const fs::path folder(path_);
    const DraftFolder own(path_);
    const fs::path draft = own.path();
    make(draft);
    sync_tree(draft / schemas_folder);
    for (const std::string& name : names_in(draft)) {
        if (name != schemas_folder) fs::create_directory(folder / name);
    }
    std::error_code error;
    fs::rename(draft / schemas_folder, folder / schemas_folder, error);
    if (error && !has_array()) posix::fail_with(error.value(), "create", path_);
}

void LocalFolder::require_room_for_file(std::uint64_t size) const {
    constexpr std::uint64_t metadata = std::uint64_t{32} << 10U;
    rlimit limit{};
    if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && size + size / 8 + metadata > limit.rlim_cur) {
        posix::fail_with(EFBIG, "write", path_);
    }
}

void LocalFolder::prepare(const DraftFolder& draft) const {
    const fs::path folder(path_);
    const fs::path schemas = fs::path(draft.path()) / schemas_folder;
    fs::create_directories(schemas);
    for (const std::string& name : names_in(folder / schemas_folder)) {
        if (fs::is_regular_file(folder / schemas_folder / name))
            fs::copy_file(folder / schemas_folder / name, schemas / name);
    }
    for (const std::string_view name : {fragments_folder, commits_folder}) {
        fs::create_directory(draft.path() / fs::path(name));
        fs::create_directory(folder / name); // A copy of an array may have dropped its empty folders.
    }
}

std::uint64_t LocalFolder::adopt_fragment(const DraftFolder& draft, const std::string& uri) const {
    const fs::path from(draft.path());
    const fs::path to(path_);
    const fs::path fragment = fragments_folder / fs::path(uri).filename();
    const std::uint64_t size = sync_tree(from / fragment);
    // Whoever made the array may have died, or failed, before it was durable.
    posix::sync_folder(to);
    const Result<void> adopted = guarded([&] {
        fs::rename(from / fragment, to / fragment);
        posix::sync_folder(to / fragments_folder);
        adopt_commits(draft);
    });
    if (!adopted) guarded([&] { remove_fragments({uri}); });
    adopted.value();
    return size;
}

void LocalFolder::adopt_commits(const DraftFolder& draft) const {
    const fs::path from = fs::path(draft.path()) / commits_folder;
    const fs::path to = fs::path(path_) / commits_folder;
    const std::vector<std::string> names = names_in(from);
    if (names.empty()) posix::fail_with(ENOENT, "commit", from);
    for (const std::string& name : names) {
        posix::File::open(from / name, O_RDONLY).sync();
        fs::rename(from / name, to / name);
    }
    posix::sync_folder(to);
}

void LocalFolder::remove_fragments(const std::vector<std::string>& uris) const {
    const fs::path folder(path_);
    for (const std::string& uri : uris) posix::remove_file(folder / commits_folder / commit_name_of(uri));
    posix::sync_folder(folder / commits_folder);
    for (const std::string& uri : uris) {
        std::error_code error;
        fs::remove_all(folder / fragments_folder / fs::path(uri).filename(), error);
        // Another process may be removing it too.
        if (error && error != std::errc::no_such_file_or_directory) posix::fail_with(error.value(), "remove", uri);
    }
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
