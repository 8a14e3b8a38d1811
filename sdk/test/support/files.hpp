// Real files for tests.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace cairn::test {

/// A fresh folder, removed with all that it holds.
class TempFolder {
public:
    TempFolder();
    ~TempFolder();
    TempFolder(const TempFolder&) = delete;
    TempFolder& operator=(const TempFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }
    std::string operator/(std::string_view name) const { return (path_ / name).string(); }

private:
    std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);
/// Makes the parent folders too.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Every name under a folder, with each file's bytes. Equal results prove that nothing was changed or created.
std::map<std::string, std::string> read_tree(const std::filesystem::path& folder);

} // namespace cairn::test
