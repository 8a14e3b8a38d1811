// What TileDB leaves undone for an array on a file system: it syncs no folders, creates an array in several steps,
// and takes a folder that it cannot read for an empty one.
#pragma once

#include <cairn/record_backend.hpp>

#include <functional>
#include <string>

namespace cairn::tile {

// From TileDB's storage format: a fragment counts once a file of its name is among the commits.
inline constexpr std::string_view commits_folder = "__commits";
inline constexpr std::string_view commit_suffix = ".wrt";
inline constexpr std::string_view merged_commits_suffix = ".con";

class LocalFolder {
public:
    explicit LocalFolder(std::string path) : path_(std::move(path)) {}

    /// False where nothing has been made yet. Raises IOError if it is unreadable, or holds something else.
    bool has_array() const;
    /// Has `make` create an array at a path of its own, and moves that here unless another process is first.
    void create(const std::function<void(const std::string&)>& make) const;

    /// Raises IOError where TileDB's write would raise SIGXFSZ.
    void require_room_for_file(std::uint64_t size) const;
    /// Returns the fragment's size.
    std::uint64_t sync_fragment(const std::string& uri) const;
    void sync_commits() const;
    /// Removes the fragments that were never committed. REQUIRES: nobody is writing.
    void remove_leftovers(MaintenanceReport& report) const;

private:
    std::string path_;
};

} // namespace cairn::tile
