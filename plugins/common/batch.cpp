#include "common/batch.hpp"

#include "common/catalog.hpp"

namespace cairn::common {

RecordView Columns::record(std::size_t row) const {
    return {id(row), steps[row], times[row], std::span(payloads).subspan(payload_offsets[row], payload_size(row)),
            epochs[row]};
}

void Columns::add(const RecordView& record) {
    const std::size_t rows = size();
    try {
        ids.insert(ids.end(), record.id.begin(), record.id.end());
        payloads.resize(payloads.size() + record.payload.size());
        std::copy(record.payload.begin(), record.payload.end(), payloads.data() + payload_offsets.back());
        id_offsets.push_back(ids.size());
        payload_offsets.push_back(payloads.size());
        steps.push_back(record.time_step);
        times.push_back(record.simulation_timestamp);
        epochs.push_back(record.checkpoint_epoch);
    } catch (...) {
        truncate(rows);
        throw;
    }
}

void Columns::truncate(std::size_t rows) noexcept {
    steps.resize(rows);
    times.resize(rows);
    epochs.resize(rows);
    id_offsets.resize(rows + 1);
    payload_offsets.resize(rows + 1);
    ids.resize(id_offsets.back());
    payloads.resize(payload_offsets.back());
}

const VersionIndex& Batch::index() const {
    if (!buffer_->index) buffer_->index = std::make_unique<VersionIndex>();
    VersionIndex& index = *buffer_->index;
    for (std::size_t row = index.size(); row < size_; ++row) index.add(columns().id(row), columns().moment(row));
    return index;
}

bool Batch::find(const Query& query, const std::optional<kit::Moment>& rival, RecordSink& sink) const {
    if (size_ == 0) return false;
    const std::lock_guard lock(buffer_->mutex);
    const auto row = index().find(query, limit());
    if (!row || (rival && std::is_lt(kit::compare_candidates(query, columns().moment(*row), *rival)))) return false;
    sink.begin(columns().record(*row));
    return true;
}

std::optional<kit::Moment> Batch::best(const Query& query) const {
    if (size_ == 0) return std::nullopt;
    const std::lock_guard lock(buffer_->mutex);
    const auto row = index().find(query, limit());
    return row ? std::optional(columns().moment(*row)) : std::nullopt;
}

bool Batch::holds(const RecordView& version) const {
    if (size_ == 0) return false;
    const std::lock_guard lock(buffer_->mutex);
    return index().holds(version.id, kit::moment_of(version), limit());
}

bool Batch::list(const Filter& filter, Payloads payloads, const RecordVisitor& visit) const {
    if (size_ == 0) return true;
    std::vector<char> copy; // The buffer may move while the visitor runs.
    std::unique_lock lock(buffer_->mutex);
    for (const VersionIndex::Entry row : index().select(filter, limit())) {
        StoredRecord record = without_payload(index().id(row), columns().moment(row), columns().payload_size(row));
        if (payloads == Payloads::read) {
            const std::span<const char> payload = columns().record(row).payload;
            copy.assign(payload.begin(), payload.end());
            record.payload = copy;
        }
        lock.unlock();
        if (!visit(record)) return false;
        lock.lock();
    }
    return true;
}

} // namespace cairn::common
