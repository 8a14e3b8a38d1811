// Real file systems of a test's own, which need root.
#pragma once

#include <filesystem>
#include <string>

namespace cairn::faults {

/// Gives this process mounts that no other sees and that end with it. False, with a note, where that is not allowed.
bool take_private_mounts();

class Mount {
public:
    /// The arguments are those of mount(8).
    Mount(const std::string& type, const std::string& options, const std::string& source, std::filesystem::path place);
    ~Mount();
    Mount(const Mount&) = delete;
    Mount& operator=(const Mount&) = delete;

private:
    std::filesystem::path place_;
};

} // namespace cairn::faults
