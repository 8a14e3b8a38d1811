#include "harness/faults.hpp"

#include "harness/board.hpp"

#include <cairn/text.hpp>

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

namespace cairn::conformance {
namespace {

std::fstream open_file(const std::filesystem::path& file, std::ios::openmode mode) {
    std::fstream stream(file, mode | std::ios::binary);
    if (!stream) throw std::system_error(errno, std::generic_category(), "open " + file.string());
    stream.exceptions(std::ios::failbit | std::ios::badbit);
    return stream;
}

void skip_unless(bool done, const std::string& what) {
    if (!done) skip("this system does not let the runner " + what + ": " + std::generic_category().message(errno));
}

} // namespace

std::string read_file(const std::filesystem::path& file) {
    std::string bytes(std::filesystem::file_size(file), '\0');
    open_file(file, std::ios::in).read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    return bytes;
}

void write_file(const std::filesystem::path& file, const std::string& bytes) {
    std::filesystem::create_directories(file.parent_path());
    open_file(file, std::ios::out) << bytes << std::flush;
}

void flip_byte(const std::filesystem::path& file, std::uint64_t offset) {
    note("flip a bit of byte " + std::to_string(offset) + " in " + printable(file.string()));
    auto stream = open_file(file, std::ios::in | std::ios::out);
    const int byte = stream.seekg(static_cast<std::streamoff>(offset)).get();
    stream.seekp(static_cast<std::streamoff>(offset)).put(static_cast<char>(byte ^ 1)).flush();
}

void limit_file_size(std::uint64_t size) {
    note("from here on, no file can grow past " + std::to_string(size) + " bytes");
    const rlimit limit{size, size};
    skip_unless(std::signal(SIGXFSZ, SIG_IGN) != SIG_ERR && setrlimit(RLIMIT_FSIZE, &limit) == 0, "limit file sizes");
}

void fail_every_sync() {
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
        const int flags = fcntl(std::stoi(entry.path().filename()), F_GETFL);
        if (flags >= 0 && (flags & O_DSYNC) != 0) skip("the plugin writes with O_DSYNC, which cannot be made to fail");
    }
    note("from here on, every sync fails with EIO");

    const auto load = [](std::uint32_t offset) { return sock_filter{BPF_LD | BPF_W | BPF_ABS, 0, 0, offset}; };
    const auto unless_equal = [](std::uint32_t value, std::uint8_t jump) {
        return sock_filter{BPF_JMP | BPF_JEQ | BPF_K, 0, jump, value};
    };
    const sock_filter refuse{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EIO};
    std::vector<sock_filter> filter{load(offsetof(seccomp_data, nr))};
    for (const std::uint32_t call : {SYS_fsync, SYS_fdatasync, SYS_syncfs, SYS_msync, SYS_io_uring_enter}) {
        filter.insert(filter.end(), {unless_equal(call, 1), refuse});
    }
    filter.insert(filter.end(), {unless_equal(SYS_openat, 3),
                                 load(offsetof(seccomp_data, args[2])),
                                 {BPF_JMP | BPF_JSET | BPF_K, 0, 1, O_DSYNC},
                                 refuse,
                                 {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}});
    const sock_fprog program{static_cast<std::uint16_t>(filter.size()), filter.data()};
    skip_unless(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) == 0,
                "make syncs fail");
}

void obey_permissions() {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
    skip_unless(syscall(SYS_capset, &header, none.data()) == 0, "give up its privileges");
}

} // namespace cairn::conformance
