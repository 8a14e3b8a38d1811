#include "common/parts/table.hpp"

#include "common/checksum.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <random>

namespace cairn::parts {

namespace {

constexpr unsigned half = 32;

std::uint32_t digest(std::span<const char> bytes) {
    return static_cast<std::uint32_t>(checksum(bytes));
}

std::uint32_t fields_digest(const common::Columns& columns, std::size_t row) {
    const std::array fields{columns.steps[row], columns.times[row], columns.epochs[row],
                            static_cast<std::int64_t>(columns.payload_size(row))};
    const auto bytes = std::bit_cast<std::array<char, sizeof fields>>(fields);
    return static_cast<std::uint32_t>(seeded_checksum(columns.id(row), digest(bytes)));
}

bool is_consistent(const Table& table) {
    const common::Columns& columns = table.columns;
    const std::size_t rows = columns.size();
    const auto delimits_rows = [&](const std::vector<std::uint64_t>& offsets) {
        return offsets.size() == rows + 1 && offsets.front() == 0 && std::ranges::is_sorted(offsets);
    };
    return rows > 0 && columns.times.size() == rows && columns.epochs.size() == rows &&
           table.checksums.size() == rows && delimits_rows(columns.id_offsets) &&
           delimits_rows(columns.payload_offsets) && columns.id_offsets.back() == columns.ids.size();
}

std::uint64_t random_half() {
    return std::random_device{}();
}

} // namespace

Table read_checked_table(Storage& storage, const Part& part) {
    Table table = storage.read_table(part);
    if (!is_consistent(table)) fail(corrupted("read " + storage.describe(part) + ": its columns do not fit together"));
    for (std::size_t row = 0; row < table.columns.size(); ++row) {
        const std::int64_t step = table.columns.steps[row];
        if (fields_digest(table.columns, row) == table.checksums[row] >> half && part.may_have(step, step)) continue;
        fail(
            corrupted("read " + storage.describe(part) + ": row " + std::to_string(row) + " is not as it was written"));
    }
    return table;
}

void check_payload(const Storage& storage, const Part& part, const RecordView& record, std::uint32_t expected) {
    if (digest(record.payload) == expected) return;
    fail(corrupted("read " + storage.describe(part) + ": the payload of " + quote(record.id) + " at step " +
                   std::to_string(record.time_step) + " fails its checksum"));
}

Rows block_from(const Part& part, const common::Columns& columns, std::size_t first, std::uint64_t block_size) {
    const std::span offsets = std::span(columns.payload_offsets).subspan(first);
    const auto fitting = std::ranges::upper_bound(offsets, offsets.front() + block_size) - offsets.begin() - 1;
    const std::size_t count = std::max<std::size_t>(fitting, 1);
    return {part, first, count, offsets.front(), offsets[count] - offsets.front()};
}

Draft::Draft(Storage& storage, const Key& key) : writer_(storage.start(key)), part_{key} {
    std::swap(part_.first_step, part_.last_step);
}

void Draft::append(const common::Columns& columns, std::size_t rows) {
    std::vector<std::uint64_t> checksums(rows);
    for (std::size_t row = 0; row < rows; ++row) {
        const RecordView record = columns.record(row);
        checksums[row] = std::uint64_t{fields_digest(columns, row)} << half | digest(record.payload);
        part_.first_step = std::min(part_.first_step, record.time_step);
        part_.last_step = std::max(part_.last_step, record.time_step);
    }
    writer_->append(columns, checksums);
}

Key new_key(std::uint64_t sequence) {
    // Readers in other languages want 63 bits.
    return {sequence, (random_half() >> 1U) << half | random_half() >> 1U << 1U};
}

Key replacement_key(const Key& original) {
    return {original.sequence, original.tag >> half << half | random_half() | 1U};
}

} // namespace cairn::parts
