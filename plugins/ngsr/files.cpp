#include "ngsr/files.hpp"

#include <cairn/result.hpp>
#include <cairn/text.hpp>

#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

namespace cairn::ngsr {

namespace {

/// The one name that a part of a glob stands for, unless it has wildcards.
std::optional<std::string> literal(std::string_view part) {
    std::string name;
    for (std::size_t at = 0; at < part.size(); ++at) {
        if (part[at] == '*' || part[at] == '?' || part[at] == '[') return std::nullopt;
        if (part[at] == '\\' && at + 1 < part.size()) ++at;
        name += part[at];
    }
    return name;
}

/// Its type and mode, or nothing if it is absent.
std::optional<mode_t> mode_of(const std::string& path) {
    struct stat status {};
    if (::stat(path.c_str(), &status) == 0) return status.st_mode;
    if (errno != ENOENT) posix::fail_with(errno, "open", path);
    // A link to a volume that is not mounted is a failure, not a first run.
    if (::lstat(path.c_str(), &status) == 0) posix::fail_with(ENOENT, "follow", path);
    return std::nullopt;
}

std::vector<std::string> match_in(const std::string& folder, const std::string& part, bool last) {
    if (const auto name = literal(part)) {
        const std::string path = folder + '/' + *name;
        return mode_of(path) ? std::vector{path} : std::vector<std::string>{};
    }
    std::vector<std::string> paths;
    for (const std::string& name : posix::list_folder(folder + '/').value_or(std::vector<std::string>{})) {
        const bool side_file = name.find(torn_suffix) != std::string::npos || name.ends_with(rewrite_suffix);
        if (side_file || ::fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) != 0) continue;
        std::string path = folder + '/';
        path += name;
        if (const auto mode = mode_of(path); mode && S_ISDIR(*mode) != last) paths.push_back(std::move(path));
    }
    return paths;
}

} // namespace

std::vector<std::string> match_files(const std::string& pattern) {
    std::vector<std::string> paths{""};
    for (std::size_t slash = 0; slash != std::string::npos;) {
        const std::size_t start = slash + 1;
        slash = pattern.find('/', start);
        std::vector<std::string> deeper;
        for (const std::string& folder : paths) {
            const auto found = match_in(folder, pattern.substr(start, slash - start), slash == std::string::npos);
            deeper.insert(deeper.end(), found.begin(), found.end());
        }
        paths = std::move(deeper);
    }
    std::ranges::sort(paths);
    return paths;
}

Stamp Stamp::of(const posix::File& file) {
    struct stat status {};
    if (::fstat(file.descriptor(), &status) != 0) posix::fail_with(errno, "measure", file.path());
    const auto refuse = [&](const char* why) { fail(io_error("open " + printable(file.path()) + ": " + why)); };
    if (S_ISDIR(status.st_mode)) refuse("it is a folder; name its files, as in FOLDER/*.ngsr");
    if (!S_ISREG(status.st_mode)) refuse("it is not a regular file");
    if (status.st_nlink == 0) refuse("it was removed or replaced while it was open");
    return {status.st_ino, static_cast<std::uint64_t>(status.st_size),
            status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

std::string folder_of(const std::string& path) {
    return std::filesystem::path(path).parent_path();
}

} // namespace cairn::ngsr
