#include "common/segment/packing.hpp"

#include "common/segment/codec.hpp"
#include "common/segment/window.hpp"

namespace cairn::segment {

namespace {

/// Followed by the block's bytes. They are stored plain where compression would save less than an eighth.
struct BlockHead {
    std::uint64_t check; ///< Of all that follows, tied to the segment and the place.
    std::uint64_t offset;
    std::uint32_t size;
    std::uint32_t stored_size;

    bool is_plausible() const { return stored_size > 0 && stored_size <= size && size <= block_size; }
};

/// Follows the map.
struct MapTrailer {
    std::uint64_t count;
    std::uint64_t check;
};

constexpr BlockPlace first_place{sizeof(Header), sizeof(Header)};

std::uint64_t block_check(std::span<const char> block, std::uint64_t seed, std::uint64_t stored_offset) {
    return checksum(block.subspan(sizeof(BlockHead::check))) ^ (seed + stored_offset);
}

/// The head of the block that starts `bytes`, if all of that block is there and whole.
std::optional<BlockHead> whole_block(std::span<const char> bytes, std::uint64_t seed, std::uint64_t stored_offset) {
    if (bytes.size() < sizeof(BlockHead)) return std::nullopt;
    const auto head = load<BlockHead>(bytes);
    const std::size_t length = sizeof head + head.stored_size;
    if (!head.is_plausible() || length > bytes.size()) return std::nullopt;
    if (head.check != block_check(bytes.first(length), seed, stored_offset)) return std::nullopt;
    return head;
}

/// Whether a block could lie at `next`, given the bytes stored since `last`. This bounds what a file can unpack to.
bool can_follow(const BlockPlace& last, const BlockPlace& next) {
    return next.offset >= last.offset && next.stored_offset >= last.stored_offset &&
           (next.offset - last.offset) / block_size <= (next.stored_offset - last.stored_offset) / sizeof(BlockHead);
}

std::optional<std::vector<BlockPlace>> stored_map(Source& stored, std::uint64_t seed) {
    const std::uint64_t size = stored.size();
    MapTrailer trailer{};
    if (size < sizeof(Header) + sizeof trailer) return std::nullopt;
    stored.read(size - sizeof trailer, room_of_all(std::span(&trailer, 1)));
    if (trailer.count == 0 || trailer.count > (size - sizeof trailer) / sizeof(BlockPlace)) return std::nullopt;

    std::vector<BlockPlace> places(trailer.count);
    const std::span<char> bytes = room_of_all(std::span(places));
    const std::uint64_t offset = size - sizeof trailer - bytes.size();
    stored.read(offset, bytes);
    const bool whole = trailer.check == (checksum(bytes) ^ seed) && places.back().stored_offset == offset &&
                       places.front().offset == first_place.offset &&
                       std::ranges::adjacent_find(places, std::not_fn(can_follow)) == places.end();
    if (!whole) return std::nullopt;
    return places;
}

std::vector<BlockPlace> scanned_map(Source& stored, std::uint64_t seed) {
    const std::uint64_t size = stored.size();
    Window window(false);
    window.attach(std::shared_ptr<Source>(std::shared_ptr<Source>(), &stored), size);
    window.aim(0, size);
    std::vector<BlockPlace> places{first_place};
    for (std::uint64_t at = sizeof(Header); at + sizeof(BlockHead) < size;) {
        const std::span<const char> start = window.take(at, sizeof(BlockHead));
        if (start.size() < sizeof(BlockHead)) break;
        const auto head = load<BlockHead>(start);
        const std::size_t length = sizeof head + head.stored_size;
        if (!head.is_plausible() || !can_follow(places.back(), {head.offset, at}) ||
            !whole_block(window.take(at, length), seed, at)) {
            ++at;
            continue;
        }
        if (at != places.back().stored_offset) places.push_back({head.offset, at});
        at += length;
        places.push_back({head.offset + head.size, at});
    }
    return places;
}

class UnpackedSource final : public Source {
public:
    UnpackedSource(std::shared_ptr<Source> stored, const SegmentName& name, std::shared_ptr<const BlockMap> map)
        : stored_(std::move(stored)), codec_(name.codec), seed_(name.seed()), map_(std::move(map)) {}

    std::string location() const override { return stored_->location() + " (unpacked)"; }
    std::uint64_t size() override { return map_->places.back().offset; }

    std::size_t read(std::uint64_t offset, std::span<char> into) override {
        if (offset < sizeof(Header)) {
            const std::size_t plain = std::min<std::size_t>(into.size(), sizeof(Header) - offset);
            const std::size_t count = stored_->read(offset, into.first(plain));
            return count < plain ? count : count + read(sizeof(Header), into.subspan(plain));
        }
        if (!holds(offset) || into.empty()) return 0;
        into = into.first(std::min<std::uint64_t>(into.size(), size() - offset));

        const std::span<const BlockPlace> places = covering(offset, into.size());
        const std::uint64_t start = places.front().stored_offset;
        BigVector<char> stored(places.back().stored_offset - start);
        stored.resize(stored_->read(start, stored));
        for (std::size_t i = 0; i + 1 < places.size(); ++i) {
            const std::uint64_t from = std::max(offset, places[i].offset);
            const std::uint64_t to = std::min(offset + into.size(), places[i + 1].offset);
            const std::span<char> part = into.subspan(from - offset, to - from);
            const auto block = std::span(stored).subspan(std::min(places[i].stored_offset - start, stored.size()));
            if (!unpack(block, places[i], from - places[i].offset, part)) std::ranges::fill(part, '\0');
        }
        return into.size();
    }

    void expect(std::uint64_t offset, std::uint64_t length) override {
        if (!holds(offset) || length == 0) return;
        const std::span<const BlockPlace> places = covering(offset, std::min(length, size() - offset));
        stored_->expect(places.front().stored_offset, places.back().stored_offset - places.front().stored_offset);
    }

private:
    bool holds(std::uint64_t offset) const {
        return map_->places.front().offset <= offset && offset < map_->places.back().offset;
    }

    /// The places of the blocks that hold a range, and the place after them.
    std::span<const BlockPlace> covering(std::uint64_t offset, std::uint64_t length) const {
        const auto& all = map_->places;
        return {std::prev(std::ranges::upper_bound(all, offset, {}, &BlockPlace::offset)),
                std::next(std::ranges::lower_bound(all, offset + length, {}, &BlockPlace::offset))};
    }

    bool unpack(std::span<const char> block, const BlockPlace& place, std::size_t skip, std::span<char> part) const {
        const std::optional<BlockHead> head = whole_block(block, seed_, place.stored_offset);
        if (!head || head->offset != place.offset || skip + part.size() > head->size) return false;
        std::span<const char> bytes = block.subspan(sizeof(BlockHead), head->stored_size);
        std::unique_ptr<char[]> plain;
        if (head->stored_size < head->size) {
            if (part.size() == head->size) return decompress(codec_, bytes, part);
            plain = std::make_unique_for_overwrite<char[]>(head->size);
            if (!decompress(codec_, bytes, {plain.get(), head->size})) return false;
            bytes = {plain.get(), head->size};
        }
        std::copy_n(bytes.data() + skip, part.size(), part.data());
        return true;
    }

    std::shared_ptr<Source> stored_;
    Codec codec_;
    std::uint64_t seed_;
    std::shared_ptr<const BlockMap> map_;
};

} // namespace

PackingOutput::PackingOutput(Output& stored, const SegmentName& name)
    : stored_(stored), codec_(name.codec), seed_(name.seed()), plain_(block_size),
      packed_(sizeof(BlockHead) + block_size), places_{first_place} {
    open_block();
}

void PackingOutput::flush() {
    end_block();
    stored_.flush();
}

void PackingOutput::keep() {
    kept_places_ = places_.size();
    stored_.keep();
}

bool PackingOutput::rewind() {
    places_.resize(kept_places_);
    open_block();
    return stored_.rewind();
}

void PackingOutput::finish() {
    end_block();
    const std::span<const char> map = bytes_of_all(std::span(places_));
    stored_.append(map);
    stored_.append(bytes_of(MapTrailer{places_.size(), checksum(map) ^ seed_}));
}

void PackingOutput::overflow(std::span<const char> bytes) {
    while (!bytes.empty()) {
        const std::size_t count = std::min(bytes.size(), room_.size());
        std::copy_n(bytes.begin(), count, room_.begin());
        bytes = bytes.subspan(count);
        room_ = room_.subspan(count);
        if (room_.empty()) end_block();
    }
}

void PackingOutput::end_block() {
    const std::span<const char> plain(plain_.data(), room_.data());
    if (plain.empty()) return;
    const std::span<char> body = std::span(packed_).subspan(sizeof(BlockHead));
    std::size_t size = compress(codec_, plain, body.first(plain.size() - 1));
    // Payloads that do not shrink leave only the frames' heads to gain, which is not worth unpacking at every read.
    const bool pays = size > 0 && size <= plain.size() - plain.size() / 8;
    if (!pays) size = std::copy(plain.begin(), plain.end(), body.begin()) - body.begin();

    const BlockPlace place = places_.back();
    const std::span<char> block = std::span(packed_).first(sizeof(BlockHead) + size);
    BlockHead head{0, place.offset, static_cast<std::uint32_t>(plain.size()), static_cast<std::uint32_t>(size)};
    std::ranges::copy(bytes_of(head), block.begin());
    head.check = block_check(block, seed_, place.stored_offset);
    std::ranges::copy(bytes_of(head.check), block.begin());

    stored_.append(block);
    places_.push_back({place.offset + plain.size(), place.stored_offset + block.size()});
    open_block();
}

void PackingOutput::open_block() {
    room_ = std::span(plain_).first(block_size - places_.back().offset % block_size);
}

BlockMap read_block_map(Source& stored, const SegmentName& name) {
    const bool sealed = name.state == State::sealed;
    if (auto places = sealed ? stored_map(stored, name.seed()) : std::nullopt) return {std::move(*places), false};
    return {scanned_map(stored, name.seed()), sealed};
}

std::shared_ptr<Source> unpacked(std::shared_ptr<Source> stored, const SegmentName& name,
                                 std::shared_ptr<const BlockMap> map) {
    return std::make_shared<UnpackedSource>(std::move(stored), name, std::move(map));
}

} // namespace cairn::segment
