// Memory for payloads. Getting it from the kernel a page at a time takes longer than the rest of a restore.
#pragma once

#include "interpreter.hpp"

#include <sys/mman.h>

#include <chrono>
#include <cstddef>
#include <memory>

namespace cairn::python {

/// Starts to load the memory a little way past a payload, where the next ones are likely to go.
/// Unless it is inlined first, GCC finds that it has no effect, and drops it.
[[gnu::always_inline]] inline void prefetch_past(const char* payload, std::size_t size) {
    constexpr std::size_t distance = 3072;
    constexpr std::size_t line = 64;
    if (size > distance) return;
    for (std::size_t at = 0; at < size; at += line) __builtin_prefetch(payload + distance + at, 1);
}

/// Makes `bytes` objects, on huge pages where those are cheap. REQUIRES: the GIL.
///
/// Most are too small for one of their own. But malloc cuts them from free space, so a large block that is given huge
/// pages and then freed passes them on. With an allocator for which that does not hold, pages stay small.
class Heap {
public:
    /// The caller fills it.
    static py::object blank_bytes(std::size_t size) {
        const bool from_heap = size >= least_from_malloc && size < stretch;
        if (from_heap && (until_next_ -= static_cast<std::ptrdiff_t>(size + overhead)) < 0) {
            until_next_ = static_cast<std::ptrdiff_t>(prepare_stretch() ? stretch - size : rest);
        }
        py::object bytes = own(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
        char* const payload = PyBytes_AS_STRING(bytes.ptr());
        if (from_heap) prefetch_past(payload, size + overhead);
        if (size >= stretch) give_huge_pages(payload, size);
        return bytes;
    }

private:
    static constexpr std::size_t overhead = sizeof(PyBytesObject) + 16;
    static constexpr std::size_t least_from_malloc = 512 - sizeof(PyBytesObject);
    static constexpr std::size_t huge_page = std::size_t{2} << 20U;
    static constexpr std::size_t stretch = 8 * huge_page;
    static constexpr std::size_t rest = 16 * stretch; ///< Before the next try, after one that gave up.

    static bool prepare_stretch() {
        // glibc maps the first block of a size apart from its heap. Once that is freed, it maps no more.
        if (!std::exchange(begun_, true)) PyMem_RawFree(PyMem_RawMalloc(stretch));
        void* const block = PyMem_RawMalloc(stretch);
        const bool given = block != nullptr && give_huge_pages(block, stretch);
        PyMem_RawFree(block);
        return given;
    }

    /// Gives up, and returns false, once they come slower than small pages would: the kernel may have to compact its
    /// memory for each, or a virtual machine to get each back from its host.
    static bool give_huge_pages(void* memory, std::size_t size) {
        using Clock = std::chrono::steady_clock;
        constexpr std::chrono::microseconds in_small_pages(700);
        Clock::time_point due = Clock::now() + in_small_pages;
        for (; std::align(huge_page, huge_page, memory, size); size -= huge_page) {
            if (::madvise(memory, huge_page, MADV_HUGEPAGE) != 0) return false;
            *static_cast<volatile char*>(memory) = 0;
            memory = static_cast<char*>(memory) + huge_page;
            due += in_small_pages;
            if (Clock::now() > due) return false;
        }
        return true;
    }

    static inline std::ptrdiff_t until_next_ = stretch / 4; // A program that reads less is left as it is.
    static inline bool begun_ = false;
};

} // namespace cairn::python
