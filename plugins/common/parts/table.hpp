// Reading and writing the rows of one part, with a checksum for each.
#pragma once

#include "common/parts/storage.hpp"

namespace cairn::parts {

/// Raises Corrupted unless the table is consistent and each row's id, step, time and epoch match its checksum.
Table read_checked_table(Storage& storage, const Part& part);

/// What a row's checksum says of its payload.
inline std::uint32_t payload_half(std::uint64_t checksum) {
    return static_cast<std::uint32_t>(checksum);
}

/// Raises Corrupted unless the payload of `record`, which is in `part`, is as it was written.
void check_payload(const Storage& storage, const Part& part, const RecordView& record, std::uint32_t expected);

/// The rows from `first` on that fit in a block, or else that one row.
Rows block_from(const Part& part, const common::Columns& columns, std::size_t first, std::uint64_t block_size);

/// A part under way.
class Draft {
public:
    Draft(Storage& storage, const Key& key);

    void append(const common::Columns& columns, std::size_t rows);
    Part finish(MaintenanceReport& report) { return writer_->finish(part_, report); }

private:
    std::unique_ptr<PartWriter> writer_;
    Part part_;
};

/// A key with a fresh random tag.
Key new_key(std::uint64_t sequence);
/// A fresh key that sorts beside `original`.
Key replacement_key(const Key& original);

} // namespace cairn::parts
