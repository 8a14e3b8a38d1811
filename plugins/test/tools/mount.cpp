#include "mount.hpp"

#include "site.hpp"
#include "support/process.hpp"

#include <sched.h>
#include <sys/mount.h>

#include <iostream>

namespace cairn::faults {

bool take_private_mounts() {
    if (::unshare(CLONE_NEWNS) == 0 && ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0) return true;
    std::cout << "skipped: this test mounts file systems, which needs root" << std::endl;
    return false;
}

Mount::Mount(const std::string& type, const std::string& options, const std::string& source,
             std::filesystem::path place)
    : place_(std::move(place)) {
    const test::Finished mounted = test::run_program({"mount", "-t", type, "-o", options, source, place_});
    demand(mounted.status == 0, mounted.err);
}

Mount::~Mount() {
    ::umount2(place_.c_str(), MNT_DETACH);
}

} // namespace cairn::faults
