// Fortified headers define some of these functions inline.
#undef _FORTIFY_SOURCE

#include "sabotage.hpp"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <new>

namespace cairn::faults {
namespace {

std::atomic<const Saboteur*> active = nullptr;
std::mutex turn;
thread_local bool has_turn = false;

/// Keeps other threads' calls out, so that the saboteur never sees one half done.
class Turn {
public:
    Turn() {
        if (has_turn || !active.load(std::memory_order_relaxed)) return;
        lock_ = std::unique_lock(turn);
        has_turn = true;
    }
    ~Turn() {
        if (lock_) has_turn = false;
    }
    const Saboteur* saboteur() const { return lock_ ? active.load() : nullptr; }
    Verdict judge(Call call, int descriptor) const {
        const int error_before = errno;
        const Verdict verdict = saboteur() && saboteur()->on_call ? saboteur()->on_call(call, descriptor) : Verdict{};
        errno = verdict.error != 0 ? verdict.error : error_before;
        return verdict;
    }

private:
    std::unique_lock<std::mutex> lock_;
};

template <class Function> Function* find_next(Function* /*ours*/, const char* name) {
    return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

/// Runs `real(cut_short)` unless the verdict is an error.
template <class Real> auto judged(Call call, int descriptor, const Real& real) {
    const Turn own;
    const Verdict verdict = own.judge(call, descriptor);
    using Outcome = decltype(real(false));
    if (verdict.error == 0) return real(verdict.cut_short);
    if constexpr (std::is_pointer_v<Outcome>) return Outcome{nullptr};
    else return Outcome{-1};
}

int judged_sync(int descriptor, int (*real)(int)) {
    const Turn own;
    if (own.judge(Call::sync, descriptor).error != 0) return -1;
    return !own.saboteur() || own.saboteur()->real_syncs ? real(descriptor) : 0;
}

std::size_t share(std::size_t size, bool cut_short) {
    return cut_short ? (size + 1) / 2 : size;
}

void* allocate(std::size_t size) noexcept {
    const Turn own;
    const Saboteur* saboteur = own.saboteur();
    return saboteur && saboteur->fails_allocation && saboteur->fails_allocation() ? nullptr
                                                                                  : std::malloc(size ? size : 1);
}

} // namespace

Exposure::Exposure(const Saboteur& saboteur) {
    active = &saboteur;
}

Exposure::~Exposure() {
    const std::lock_guard lock(turn);
    active = nullptr;
}

} // namespace cairn::faults

using namespace cairn::faults;

#define NEXT(name)                                                                                                     \
    ([] {                                                                                                              \
        static auto* const next = find_next(::name, #name);                                                            \
        return next;                                                                                                   \
    }())

extern "C" {

int open(const char* path, int flags, ...) {
    std::va_list rest;
    va_start(rest, flags);
    const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    const Call call = (flags & (O_CREAT | O_TRUNC)) != 0 ? Call::create : Call::open;
    return judged(call, -1, [&](bool) { return ::openat(AT_FDCWD, path, flags, mode); });
}

int close(int descriptor) {
    const Turn own;
    // Linux frees the descriptor even when the call fails.
    const int closed = NEXT(close)(descriptor);
    return own.judge(Call::close, -1).error != 0 ? -1 : closed;
}

int fstat(int descriptor, struct stat* status) noexcept {
    return judged(Call::measure, descriptor, [&](bool) { return ::fstatat(descriptor, "", status, AT_EMPTY_PATH); });
}

DIR* opendir(const char* path) {
    return judged(Call::open_folder, -1, [&](bool) { return NEXT(opendir)(path); });
}

dirent* readdir(DIR* folder) {
    return judged(Call::list, -1, [&](bool) { return NEXT(readdir)(folder); });
}

ssize_t pread(int descriptor, void* into, size_t size, off_t offset) {
    return judged(Call::read, descriptor,
                  [&](bool cut) { return NEXT(pread)(descriptor, into, share(size, cut), offset); });
}

ssize_t preadv2(int descriptor, const iovec* parts, int count, off_t offset, int flags) {
    return judged(Call::read, descriptor, [&](bool cut) {
        const iovec half{parts->iov_base, share(parts->iov_len, true)};
        return NEXT(preadv2)(descriptor, cut ? &half : parts, cut ? 1 : count, offset, flags);
    });
}

ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
    return judged(Call::write, descriptor,
                  [&](bool cut) { return NEXT(pwrite)(descriptor, bytes, share(size, cut), offset); });
}

ssize_t pwritev(int descriptor, const iovec* parts, int count, off_t offset) {
    return judged(Call::write, descriptor, [&](bool cut) {
        const iovec& first = parts[parts->iov_len == 0 && count > 1 ? 1 : 0];
        const iovec half{first.iov_base, share(first.iov_len, true)};
        return NEXT(pwritev)(descriptor, cut ? &half : parts, cut ? 1 : count, offset);
    });
}

int ftruncate(int descriptor, off_t size) noexcept {
    return judged(Call::truncate, descriptor, [&](bool) { return NEXT(ftruncate)(descriptor, size); });
}

int fsync(int descriptor) {
    return judged_sync(descriptor, NEXT(fsync));
}

int fdatasync(int descriptor) {
    return judged_sync(descriptor, NEXT(fdatasync));
}

int rename(const char* from, const char* to) noexcept {
    return judged(Call::rename, -1, [&](bool) { return ::renameat(AT_FDCWD, from, AT_FDCWD, to); });
}

int unlink(const char* path) noexcept {
    return judged(Call::remove, -1, [&](bool) { return ::unlinkat(AT_FDCWD, path, 0); });
}

int remove(const char* path) noexcept {
    return judged(Call::remove, -1, [&](bool) { return NEXT(remove)(path); });
}

int mkdir(const char* path, mode_t mode) noexcept {
    return judged(Call::make_folder, -1, [&](bool) { return ::mkdirat(AT_FDCWD, path, mode); });
}

// TileDB calls them by these names.
dirent64* readdir64(DIR* folder) {
    return judged(Call::list, -1, [&](bool) { return NEXT(readdir64)(folder); });
}
int open64(const char*, int, ...) __attribute__((alias("open")));
ssize_t pread64(int, void*, size_t, off_t) __attribute__((alias("pread")));
ssize_t pwrite64(int, const void*, size_t, off_t) __attribute__((alias("pwrite")));

} // extern "C"

void* operator new(std::size_t size) {
    if (void* memory = allocate(size)) return memory;
    throw std::bad_alloc();
}

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
    return allocate(size);
}

void operator delete(void* memory) noexcept {
    std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept {
    std::free(memory);
}
