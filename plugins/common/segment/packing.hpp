// Compression, as a layer under the format. After its header a compressed segment is cut into blocks that each unpack
// alone, and a sealed one ends with a map of them. Offsets everywhere else are those of the unpacked bytes.
#pragma once

#include "common/segment/volume.hpp"

namespace cairn::segment {

/// No block unpacks to more, and none crosses a multiple of this.
inline constexpr std::size_t block_size = 64 << 10;

struct BlockPlace {
    std::uint64_t offset;        ///< Unpacked.
    std::uint64_t stored_offset; ///< In the file.
};

/// Compresses what follows a segment's header. Each flush ends a block.
class PackingOutput final : public Output {
public:
    PackingOutput(Output& stored, const SegmentName& name);

    void flush() override;
    void keep() override;
    bool rewind() override;
    /// Ends the last block, and appends the map.
    void finish();
    /// Of the blocks that were kept, and then of their end.
    std::span<const BlockPlace> kept_places() const { return std::span(places_).first(kept_places_); }

private:
    void overflow(std::span<const char> bytes) override;
    void end_block();
    void open_block();

    Output& stored_;
    Codec codec_;
    std::uint64_t seed_;
    std::vector<char> plain_;
    std::vector<char> packed_;
    std::vector<BlockPlace> places_; // The last is where the block being filled will go.
    std::size_t kept_places_ = 1;
};

struct BlockMap {
    std::vector<BlockPlace> places; ///< Of each block, and then of the end.
    bool is_damaged = false;        ///< The stored map was, so this one was rebuilt from the blocks.
};

/// From the end of a sealed segment, or else by reading its blocks.
BlockMap read_block_map(Source& stored, const SegmentName& name);

/// The unpacked bytes. A damaged block reads as zeros, which the checksums of the layer above then catch.
std::shared_ptr<Source> unpacked(std::shared_ptr<Source> stored, const SegmentName& name,
                                 std::shared_ptr<const BlockMap> map);

} // namespace cairn::segment
