#include "tiledb/cells.hpp"

#include <array>

namespace cairn::tile {

namespace {

// TileDB reads a whole tile of cells to return one, so a long payload is cut into pieces to keep tiles small.
constexpr std::uint64_t piece_size = std::uint64_t{16} << 10U;
constexpr std::uint64_t cells_per_tile = 256;
constexpr std::uint64_t largest_coordinate = std::numeric_limits<std::int64_t>::max();

constexpr std::array dimensions{"sequence", "tag", "row", "piece"};

struct Attribute {
    const char* name;
    tiledb_datatype_t type;
};
constexpr std::array<Attribute, 7> attributes{{{"id", TILEDB_BLOB},
                                               {"step", TILEDB_INT64},
                                               {"time", TILEDB_INT64},
                                               {"epoch", TILEDB_INT64},
                                               {"size", TILEDB_UINT64},
                                               {"checksum", TILEDB_UINT64},
                                               {"payload", TILEDB_BLOB}}};

using Range = std::pair<std::uint64_t, std::uint64_t>;
using Ranges = std::array<Range, dimensions.size()>;
constexpr Range any{0, largest_coordinate};
constexpr Range first{0, 0};

Ranges within(const parts::Key& key, Range rows, Range pieces) {
    return {Range{key.sequence, key.sequence}, Range{key.tag, key.tag}, rows, pieces};
}

tiledb::Query read_query(const tiledb::Context& context, const tiledb::Array& array, const Ranges& ranges) {
    tiledb::Subarray subarray(context, array);
    for (std::uint32_t at = 0; at < ranges.size(); ++at)
        subarray.add_range(at, ranges.at(at).first, ranges.at(at).second);
    tiledb::Query query(context, array, TILEDB_READ);
    query.set_subarray(subarray).set_layout(TILEDB_GLOBAL_ORDER);
    return query;
}

void set_blob(tiledb::Query& query, const char* name, std::span<const char> bytes,
              std::vector<std::uint64_t>& offsets) {
    // TileDB refuses a null buffer, and has no overload for the constant ones that a write only reads.
    void* data = const_cast<char*>(bytes.empty() ? "" : bytes.data());
    query.set_data_buffer(name, data, bytes.size()).set_offsets_buffer(name, offsets);
}

/// The cells, and the values, of `name` that the last submit gave.
Range received(tiledb::Query& query, const char* name) {
    const Range counts = query.result_buffer_elements().at(name);
    const auto status = query.query_status();
    if (status != tiledb::Query::Status::COMPLETE && counts == Range{}) {
        throw tiledb::TileDBError("a query made no progress; sm.mem.total_budget may be too low");
    }
    return counts;
}

template <class Value> void append_first(std::vector<Value>& to, const std::vector<Value>& from, std::uint64_t count) {
    to.insert(to.end(), from.begin(), from.begin() + static_cast<std::ptrdiff_t>(count));
}

} // namespace

tiledb::ArraySchema make_schema(const tiledb::Context& context, bool compressed) {
    tiledb::FilterList filters(context);
    if (compressed)
        filters.add_filter(tiledb::Filter(context, TILEDB_FILTER_ZSTD).set_option(TILEDB_COMPRESSION_LEVEL, 1));

    tiledb::Domain domain(context);
    for (const char* name : dimensions) {
        domain.add_dimension(tiledb::Dimension::create<std::uint64_t>(context, name, {{0, largest_coordinate}}));
    }
    tiledb::ArraySchema schema(context, TILEDB_SPARSE);
    schema.set_domain(domain).set_capacity(cells_per_tile);
    schema.set_coords_filter_list(filters).set_offsets_filter_list(filters);
    for (const auto& [name, type] : attributes) {
        tiledb::Attribute attribute(context, name, type);
        if (type == TILEDB_BLOB) attribute.set_cell_val_num(TILEDB_VAR_NUM);
        schema.add_attribute(attribute.set_filter_list(filters));
    }
    return schema;
}

bool is_our_schema(const tiledb::ArraySchema& schema) {
    const tiledb::Domain domain = schema.domain();
    const auto has_dimension = [&](const char* name) { return domain.has_dimension(name); };
    const auto has_attribute = [&](const Attribute& wanted) {
        return schema.has_attribute(wanted.name) && schema.attribute(wanted.name).type() == wanted.type;
    };
    return schema.array_type() == TILEDB_SPARSE && domain.ndim() == dimensions.size() &&
           schema.attribute_num() == attributes.size() && std::ranges::all_of(dimensions, has_dimension) &&
           std::ranges::all_of(attributes, has_attribute);
}

std::shared_ptr<tiledb::Array> open_array(const tiledb::Context& context, const std::string& uri,
                                          tiledb_query_type_t purpose, std::uint64_t time) {
    // Its destructor would close it too, but lets a failure end the process.
    const auto close_and_delete = [](tiledb::Array* array) {
        const Result<void> closed = guarded([&] {
            if (array->is_open()) array->close();
        });
        if (closed) delete array;
    };
    return {new tiledb::Array(context, uri, purpose, {tiledb::TimeTravel, time}), close_and_delete};
}

void write_rows(tiledb::Query& query, const parts::Key& key, std::uint64_t first_row, const common::Columns& columns,
                std::span<const std::uint64_t> checksums) {
    common::Columns cells;
    cells.id_offsets.clear();
    cells.payload_offsets.clear();
    std::vector<std::uint64_t> rows;
    std::vector<std::uint64_t> pieces;
    std::vector<std::uint64_t> sizes;
    std::vector<std::uint64_t> sums;
    for (std::size_t row = 0; row < checksums.size(); ++row) {
        for (std::uint64_t piece = 0; piece == 0 || piece * piece_size < columns.payload_size(row); ++piece) {
            rows.push_back(first_row + row);
            pieces.push_back(piece);
            sizes.push_back(columns.payload_size(row));
            sums.push_back(checksums[row]);
            cells.steps.push_back(columns.steps[row]);
            cells.times.push_back(columns.times[row]);
            cells.epochs.push_back(columns.epochs[row]);
            cells.id_offsets.push_back(columns.id_offsets[piece == 0 ? row : row + 1]);
            cells.payload_offsets.push_back(columns.payload_offsets[row] + piece * piece_size);
        }
    }
    std::vector<std::uint64_t> sequences(rows.size(), key.sequence);
    std::vector<std::uint64_t> tags(rows.size(), key.tag);
    query.set_data_buffer("sequence", sequences).set_data_buffer("tag", tags);
    query.set_data_buffer("row", rows).set_data_buffer("piece", pieces);
    query.set_data_buffer("step", cells.steps)
        .set_data_buffer("time", cells.times)
        .set_data_buffer("epoch", cells.epochs);
    query.set_data_buffer("size", sizes).set_data_buffer("checksum", sums);
    set_blob(query, "id", std::span(columns.ids).first(columns.id_offsets[checksums.size()]), cells.id_offsets);
    set_blob(query, "payload", std::span(columns.payloads).first(columns.payload_offsets[checksums.size()]),
             cells.payload_offsets);
    query.submit();
}

std::vector<parts::Part> read_parts(const tiledb::Context& context, const tiledb::Array& array) {
    constexpr std::size_t at_once = 4096;
    std::vector<std::uint64_t> sequences(at_once);
    std::vector<std::uint64_t> tags(at_once);
    tiledb::Query query = read_query(context, array, {any, any, first, first});
    std::vector<parts::Part> found;
    for (bool more = true; more;) {
        more = query.set_data_buffer("sequence", sequences).set_data_buffer("tag", tags).submit() !=
               tiledb::Query::Status::COMPLETE;
        const std::uint64_t count = received(query, "tag").second;
        for (std::size_t at = 0; at < count; ++at) found.push_back({{sequences[at], tags[at]}});
    }
    return found;
}

bool has_part(const tiledb::Context& context, const tiledb::Array& array, const parts::Key& key) {
    std::vector<std::uint64_t> tag(1);
    tiledb::Query query = read_query(context, array, within(key, first, first));
    query.set_data_buffer("tag", tag).submit();
    return received(query, "tag").second > 0;
}

parts::Table read_table(const tiledb::Context& context, const tiledb::Array& array, const parts::Key& key) {
    tiledb::Query query = read_query(context, array, within(key, any, first));
    parts::Table table;
    common::Columns& all = table.columns;
    all.id_offsets.clear();

    constexpr std::size_t most_at_once = std::size_t{1} << 17U;
    constexpr std::size_t usual_id_size = 64;
    parts::Table buffers;
    common::Columns& some = buffers.columns;
    std::vector<std::uint64_t> sizes;
    std::size_t at_once = 2048;
    for (bool more = true; more; at_once = std::min(at_once * 8, most_at_once)) {
        for (auto* column : {&some.steps, &some.times, &some.epochs}) column->resize(at_once);
        for (auto* column : {&some.id_offsets, &sizes, &buffers.checksums}) column->resize(at_once);
        some.ids.resize(at_once * usual_id_size);
        query.set_data_buffer("step", some.steps)
            .set_data_buffer("time", some.times)
            .set_data_buffer("epoch", some.epochs);
        query.set_data_buffer("size", sizes).set_data_buffer("checksum", buffers.checksums);
        set_blob(query, "id", some.ids, some.id_offsets);
        more = query.submit() != tiledb::Query::Status::COMPLETE;

        const auto [count, id_bytes] = received(query, "id");
        for (std::size_t at = 0; at < count; ++at) {
            all.id_offsets.push_back(all.ids.size() + some.id_offsets[at]);
            all.payload_offsets.push_back(all.payload_offsets.back() + sizes[at]);
        }
        append_first(all.ids, some.ids, id_bytes);
        append_first(all.steps, some.steps, count);
        append_first(all.times, some.times, count);
        append_first(all.epochs, some.epochs, count);
        append_first(table.checksums, buffers.checksums, count);
    }
    all.id_offsets.push_back(all.ids.size());
    return table;
}

bool read_payloads(const tiledb::Context& context, const tiledb::Array& array, const parts::Rows& rows,
                   std::span<char> into) {
    tiledb::Query query =
        read_query(context, array, within(rows.part.key, {rows.first, rows.first + rows.count - 1}, any));
    std::vector<std::uint64_t> offsets(rows.count + rows.size / piece_size + 1);
    for (bool more = true; more && !into.empty();) {
        set_blob(query, "payload", into, offsets);
        more = query.submit() != tiledb::Query::Status::COMPLETE;
        into = into.subspan(received(query, "payload").second);
    }
    return into.empty();
}

std::optional<parts::Key> only_part_of(const tiledb::FragmentInfo& fragments, std::uint32_t fragment) {
    std::array<std::uint64_t, 2> sequences{};
    std::array<std::uint64_t, 2> tags{};
    fragments.get_non_empty_domain(fragment, "sequence", sequences.data());
    fragments.get_non_empty_domain(fragment, "tag", tags.data());
    if (sequences[0] != sequences[1] || tags[0] != tags[1]) return std::nullopt;
    return parts::Key{sequences[0], tags[0]};
}

void delete_cells(const tiledb::Context& context, const tiledb::Array& array, const parts::Key& key) {
    using tiledb::QueryCondition;
    tiledb::Query query(context, array, TILEDB_DELETE);
    query.set_condition(QueryCondition::create(context, "sequence", key.sequence, TILEDB_EQ)
                            .combine(QueryCondition::create(context, "tag", key.tag, TILEDB_EQ), TILEDB_AND));
    query.submit();
}

} // namespace cairn::tile
