// A file system without locks, as Lustre and NFS can be.
#pragma once

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <stdexcept>
#include <vector>

namespace cairn::test {

/// What such file systems answer. The last is the kernel's own ENOTSUPP, which leaks out of some.
inline constexpr std::array lock_errors{ENOSYS, ENOLCK, 524};

/// Makes every lock call of this process fail with `error`, for good: call it in a Child.
inline void fail_lock_calls(int error) {
    std::vector<sock_filter> program;
    const auto load = [&](std::size_t at) {
        program.push_back({BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<__u32>(at)});
    };
    const auto answer = [&](__u32 verdict) { program.push_back({BPF_RET | BPF_K, 0, 0, verdict}); };
    const auto fail_if_equal = [&](__u32 value) {
        program.push_back({BPF_JMP | BPF_JEQ | BPF_K, 0, 1, value});
        answer(SECCOMP_RET_ERRNO | static_cast<__u32>(error));
    };
    load(offsetof(seccomp_data, nr));
    fail_if_equal(SYS_flock);
    program.push_back({BPF_JMP | BPF_JEQ | BPF_K, 1, 0, SYS_fcntl});
    answer(SECCOMP_RET_ALLOW);
    load(offsetof(seccomp_data, args) + sizeof(__u64));
    for (const int command : {F_GETLK, F_SETLK, F_SETLKW, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW})
        fail_if_equal(command);
    answer(SECCOMP_RET_ALLOW);

    const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
    const bool installed =
        ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
    if (!installed || ::flock(0, LOCK_UN) == 0 || errno != error) throw std::runtime_error("locks still work");
}

} // namespace cairn::test
