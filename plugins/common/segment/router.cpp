#include "common/segment/router.hpp"

namespace cairn::segment {

Router::Router(std::span<const SharedSegment> segments) {
    std::vector<std::uint64_t> counts(segments.size());
    std::uint64_t total = 0;
    for (std::size_t i = 0; i < segments.size(); ++i) {
        total += counts[i] = guarded([&] { return segments[i]->index().key_count(); }).value_or(0);
    }
    slots_.assign(total + total / 2 + 1, empty);

    for (std::size_t i = 0; i < segments.size(); ++i) {
        const auto keys = guarded([&] { return segments[i]->index().keys(); });
        if (!keys || keys->size() != counts[i]) {
            unrouted_.push_back(i);
            continue;
        }
        constexpr std::size_t prefetch_distance = 16;
        for (std::size_t k = 0; k < keys->size(); ++k) {
            if (k + prefetch_distance < keys->size())
                __builtin_prefetch(&slots_[home_of((*keys)[k + prefetch_distance])]);
            insert((*keys)[k], i);
        }
    }
}

void Router::insert(std::uint32_t key, std::size_t position) {
    const std::uint32_t slot = key << 16U | static_cast<std::uint32_t>(position);
    std::size_t at = home_of(key);
    while (slots_[at] != empty && slots_[at] != slot) at = next(at);
    slots_[at] = slot;
}

} // namespace cairn::segment
