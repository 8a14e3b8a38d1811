// What TileDB leaves undone for an array on a file system: it syncs no folders, creates an array in several steps,
// commits a fragment before it is durable, and takes a folder that it cannot read for an empty one.
#pragma once

#include <cairn/record_backend.hpp>

#include <functional>
#include <string>

namespace cairn::tile {

// From TileDB's storage format: a fragment counts once a file of its name is among the commits.
inline constexpr std::string_view commits_folder = "__commits";
inline constexpr std::string_view commit_suffix = ".wrt";
inline constexpr std::string_view merged_commits_suffix = ".con";

/// TileDB takes any other name in an array's folder for a fragment's.
inline const std::string hidden_prefix = ".";

/// A hidden folder inside an array's, which goes with this object.
class DraftFolder {
public:
    explicit DraftFolder(const std::string& array);
    ~DraftFolder();
    DraftFolder(const DraftFolder&) = delete;
    DraftFolder& operator=(const DraftFolder&) = delete;

    const std::string& path() const { return path_; }

private:
    std::string path_;
};

class LocalFolder {
public:
    explicit LocalFolder(std::string path) : path_(std::move(path)) {}

    /// False where nothing has been made yet. Raises IOError if it is unreadable, or holds something else.
    bool has_array() const;
    /// Has `make` create an array at a path of its own, and moves that here unless another process is first.
    void create(const std::function<void(const std::string&)>& make) const;

    /// Raises IOError where TileDB's write would raise SIGXFSZ.
    void require_room_for_file(std::uint64_t size) const;
    /// Makes `draft` an empty array with this one's schema, for one fragment or deletion to be written to.
    void prepare(const DraftFolder& draft) const;
    /// Moves that fragment here, and commits it once it is durable. Returns its size.
    std::uint64_t adopt_fragment(const DraftFolder& draft, const std::string& uri) const;
    /// Moves its commits here, once they are durable.
    void adopt_commits(const DraftFolder& draft) const;
    /// Their commits go first, and durably, so that none is left without its fragment.
    void remove_fragments(const std::vector<std::string>& uris) const;
    /// Removes the fragments that were never committed. REQUIRES: nobody is writing.
    void remove_leftovers(MaintenanceReport& report) const;

private:
    std::string path_;
};

} // namespace cairn::tile
