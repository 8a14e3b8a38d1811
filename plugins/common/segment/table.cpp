#include "common/segment/table.hpp"

#include <numeric>
#include <tuple>

namespace cairn::segment {

namespace {

// Reading one page on its own costs about as much as reading this many in a row from a disk.
constexpr std::uint64_t pages_per_seek = 32;
// A rank that wants a few ids from each of many tables is better off never loading them.
constexpr std::uint64_t hits_from_fetch_to_load = 32;
// Pages are checked in runs of this many, while they are still in the processor's cache.
constexpr std::size_t pages_per_read = 64;

template <class Keyed> bool before(const Keyed& keyed, std::uint64_t hash, std::uint64_t moment) {
    return keyed.hash < hash || (keyed.hash == hash && keyed.moment < moment);
}

template <class Keyed>
std::size_t count_before(std::span<const Keyed> sorted, std::uint64_t hash, std::uint64_t moment) {
    const auto is_before = [&](const Keyed& keyed) { return before(keyed, hash, moment); };
    if (sorted.size() <= 8) return std::count_if(sorted.begin(), sorted.end(), is_before);
    return std::partition_point(sorted.begin(), sorted.end(), is_before) - sorted.begin();
}

std::span<const Entry> narrow(std::span<const Entry> sorted, std::uint64_t hash, MomentSpan moments) {
    sorted = sorted.subspan(count_before(sorted, hash, moments.first));
    std::size_t count = 0;
    while (count < sorted.size() && before(sorted[count], hash, moments.end)) ++count;
    return sorted.first(count);
}

std::span<const Entry> page(std::span<const Entry> entries, std::size_t number) {
    const std::span<const Entry> rest = entries.subspan(number * entries_per_page);
    return rest.first(std::min(rest.size(), entries_per_page));
}

} // namespace

void read_exactly(Source& source, std::uint64_t offset, std::span<char> into) {
    if (source.read(offset, into) != into.size()) fail(damage_in(source, offset, "the file is cut short"));
}

void check_block(const Source& source, std::uint64_t offset, std::span<const char> bytes, std::uint64_t check) {
    if (checksum(bytes) != check) fail(damage_in(source, offset, "the index fails its checksum"));
}

std::vector<Fence> make_fences(std::span<const Entry> entries) {
    std::vector<Fence> fences(pages_for(entries.size()));
    for (std::size_t i = 0; i < fences.size(); ++i) {
        const std::span<const Entry> part = page(entries, i);
        fences[i] = {part.front().hash, part.front().moment, checksum(bytes_of_all(part))};
    }
    return fences;
}

Table::Table(BigVector<Entry> sorted) : count_(sorted.size()) {
    adopt(std::move(sorted));
}

Table::Table(OpenSource open, std::uint64_t offset, std::uint64_t count, Block fence_block, std::vector<Fence> fences)
    : open_(std::move(open)), offset_(offset), count_(count), fence_block_(fence_block), fences_(std::move(fences)) {}

std::span<const Entry> Table::find(std::uint64_t hash, MomentSpan moments, std::vector<Entry>& scratch) const {
    if (loaded_.load(std::memory_order_acquire)) {
        const std::uint32_t* bucket = &bucket_starts_[hash >> bucket_shift_];
        return narrow(std::span(entries_).subspan(bucket[0], bucket[1] - bucket[0]), hash, moments);
    }
    const std::span<const Entry> found = narrow(pages_of(hash, moments, scratch), hash, moments);
    if (found.empty()) return found;
    const std::uint64_t hits = ++hits_;
    const std::uint64_t hits_to_fetch = 2 + pages_for(count_) / pages_per_seek;
    if (hits == hits_to_fetch) open_()->expect(offset_, count_ * sizeof(Entry));
    // If loading fails, the pages that are whole go on serving one by one.
    if (hits == hits_to_fetch + hits_from_fetch_to_load) guarded([&] { load(); });
    return found;
}

void Table::prefetch(std::uint64_t next_hash, std::uint64_t later_hash) const {
    if (!loaded_.load(std::memory_order_acquire)) return;
    __builtin_prefetch(&bucket_starts_[later_hash >> bucket_shift_]);
    const std::uint32_t* bucket = &bucket_starts_[next_hash >> bucket_shift_];
    __builtin_prefetch(entries_.data() + bucket[0]);
    __builtin_prefetch(entries_.data() + bucket[1]);
}

void Table::verify() const {
    std::vector<Entry> scratch(pages_per_read * entries_per_page);
    const std::size_t pages = fences().size();
    for (std::size_t first = 0; first < pages; first += pages_per_read) {
        read_pages(first, std::min(first + pages_per_read, pages), scratch);
    }
}

const std::vector<Fence>& Table::fences() const {
    const std::lock_guard lock(mutex_);
    if (fences_.size() != fence_block_.count) fences_ = read_block<Fence>(*open_(), fence_block_);
    return fences_;
}

void Table::read_pages(std::size_t first, std::size_t end, std::span<Entry> into) const {
    const std::vector<Fence>& all = fences();
    const std::shared_ptr<Source> source = open_();
    const auto offset_of = [&](std::size_t number) { return offset_ + number * entries_per_page * sizeof(Entry); };
    into = into.first(std::min<std::uint64_t>(end * entries_per_page, count_) - first * entries_per_page);
    read_exactly(*source, offset_of(first), room_of_all(into));
    for (std::size_t i = first; i < end; ++i) {
        check_block(*source, offset_of(i), bytes_of_all(page(into, i - first)), all[i].check);
    }
}

std::span<const Entry> Table::pages_of(std::uint64_t hash, MomentSpan moments, std::vector<Entry>& scratch) const {
    const std::span<const Fence> all = fences();
    const std::size_t first = std::max<std::size_t>(count_before(all, hash, moments.first), 1) - 1;
    const std::size_t end = count_before(all, hash, moments.end);
    if (end <= first) return {};
    scratch.resize(std::min<std::uint64_t>(end * entries_per_page, count_) - first * entries_per_page);
    read_pages(first, end, scratch);
    return scratch;
}

void Table::load() const {
    BigVector<Entry> all(count_);
    const std::size_t pages = fences().size();
    for (std::size_t first = 0; first < pages; first += pages_per_read) {
        read_pages(first, std::min(first + pages_per_read, pages), std::span(all).subspan(first * entries_per_page));
    }
    adopt(std::move(all));
}

void Table::adopt(BigVector<Entry> sorted) const {
    // One to two entries a bucket.
    const unsigned bits = std::max(1U, static_cast<unsigned>(std::bit_width(sorted.size() / 2)));
    bucket_shift_ = 64 - bits;
    bucket_starts_.assign((std::size_t{1} << bits) + 1, 0);
    for (const Entry& entry : sorted) ++bucket_starts_[(entry.hash >> bucket_shift_) + 1];
    std::partial_sum(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin());
    entries_ = std::move(sorted);
    loaded_.store(true, std::memory_order_release);
}

} // namespace cairn::segment
