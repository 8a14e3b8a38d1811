// A vector for megabytes of plain structs.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <new>
#include <vector>

namespace cairn {

/// Leaves new elements unset, and asks for huge pages once the array is large.
template <class T> struct BigAllocator {
    using value_type = T;
    static constexpr std::size_t huge_page = std::size_t{2} << 20U;
    // A virtual machine may have to get each free huge page back from its host, which costs a small array more than
    // it gains.
    static constexpr std::size_t least_for_huge_pages = 8 * huge_page;

    BigAllocator() = default;
    template <class Other> explicit BigAllocator(const BigAllocator<Other>& /*other*/) {}

    T* allocate(std::size_t count) {
        const std::size_t bytes = count * sizeof(T);
        if (bytes < least_for_huge_pages) return std::allocator<T>().allocate(count);
        // Mapped with room to spare, then trimmed, since a huge page must start on its own boundary.
        std::size_t space = whole_pages(bytes) + huge_page;
        void* const mapped = ::mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapped == MAP_FAILED) throw std::bad_alloc();
        void* start = mapped;
        std::align(huge_page, bytes, start, space);
        if (start != mapped) ::munmap(mapped, static_cast<char*>(start) - static_cast<char*>(mapped));
        ::munmap(static_cast<char*>(start) + whole_pages(bytes), space - whole_pages(bytes));
        ::madvise(start, bytes, MADV_HUGEPAGE);
        return static_cast<T*>(start);
    }

    void deallocate(T* memory, std::size_t count) {
        const std::size_t bytes = count * sizeof(T);
        if (bytes < least_for_huge_pages) std::allocator<T>().deallocate(memory, count);
        else ::munmap(memory, whole_pages(bytes));
    }

    template <class Element> void construct(Element* place) { ::new (static_cast<void*>(place)) Element; }

    bool operator==(const BigAllocator&) const = default;

private:
    static std::size_t whole_pages(std::size_t bytes) {
        constexpr std::size_t largest_page = 64 << 10;
        return (bytes + largest_page - 1) / largest_page * largest_page;
    }
};

template <class T> using BigVector = std::vector<T, BigAllocator<T>>;

} // namespace cairn
