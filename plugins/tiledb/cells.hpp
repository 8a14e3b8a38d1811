// Records as the cells of a sparse TileDB array. docs/tiledb.md gives the layout.
#pragma once

#include "common/parts/storage.hpp"

#include <tiledb/tiledb>

namespace cairn::tile {

/// TileDB hides what is stamped after the moment that it is asked for, and another node's clock may be ahead.
inline constexpr std::uint64_t end_of_time = std::numeric_limits<std::int64_t>::max();

tiledb::ArraySchema make_schema(const tiledb::Context& context, bool compressed);
bool is_our_schema(const tiledb::ArraySchema& schema);

/// `time` is in milliseconds: the stamp of a write, or the latest that a read sees.
std::shared_ptr<tiledb::Array> open_array(const tiledb::Context& context, const std::string& uri,
                                          tiledb_query_type_t purpose, std::uint64_t time);

/// Submits rows to a write in global order. They are numbered from `first_row`.
void write_rows(tiledb::Query& query, const parts::Key& key, std::uint64_t first_row, const common::Columns& columns,
                std::span<const std::uint64_t> checksums);

std::vector<parts::Part> read_parts(const tiledb::Context& context, const tiledb::Array& array);
bool has_part(const tiledb::Context& context, const tiledb::Array& array, const parts::Key& key);
/// It has no rows if the array lacks the part.
parts::Table read_table(const tiledb::Context& context, const tiledb::Array& array, const parts::Key& key);
/// False if the array lacks some of the bytes.
bool read_payloads(const tiledb::Context& context, const tiledb::Array& array, const parts::Rows& rows,
                   std::span<char> into);

/// The part that a fragment holds, unless it holds several.
std::optional<parts::Key> only_part_of(const tiledb::FragmentInfo& fragments, std::uint32_t fragment);
/// Hides a part's cells, in an array that is open for deleting.
void delete_cells(const tiledb::Context& context, const tiledb::Array& array, const parts::Key& key);

} // namespace cairn::tile
