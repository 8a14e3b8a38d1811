#include "common/parts/maintenance.hpp"

#include "common/catalog.hpp"
#include "common/parts/table.hpp"

namespace cairn::parts {

namespace {

constexpr std::uint64_t piece_size = std::uint64_t{8} << 20U;
constexpr std::uint64_t largest_merge = std::uint64_t{256} << 20U;

RecordView fields_of(const common::Columns& columns, std::size_t row) {
    return common::without_payload(columns.id(row), columns.moment(row), 0);
}

/// Runs `work`, and returns the damage that it met. Other failures pass through.
template <class Work> Result<void> damage_of(const Work& work) {
    Result<void> result = guarded(work);
    if (!result && result.error().kind != BackendError::Kind::Corrupted) result.value();
    return result;
}

/// Gives each record that `dropped` does not take to `take`, or with its fault to `lose`.
template <class Take, class Lose>
void each_record(Storage& storage, const Part& part, std::span<const Filter> dropped, const Take& take,
                 const Lose& lose) {
    const Table table = read_checked_table(storage, part);
    std::vector<char> payloads;
    for (std::size_t row = 0; row < table.columns.size();) {
        const Rows block = block_from(part, table.columns, row, piece_size);
        payloads.resize(block.size);
        const bool block_is_read = block.size == 0 || damage_of([&] { storage.read_payloads(block, payloads); });
        for (; row < block.first + block.count; ++row) {
            RecordView record = fields_of(table.columns, row);
            if (common::passes_any(dropped, record)) continue;
            const std::uint64_t offset = table.columns.payload_offsets[row];
            const std::span<char> payload =
                std::span(payloads).subspan(offset - block.offset, table.columns.payload_size(row));
            record.payload = payload;
            const Result<void> whole = damage_of([&] {
                if (!block_is_read && !payload.empty())
                    storage.read_payloads({part, row, 1, offset, payload.size()}, payload);
                check_payload(storage, part, record, payload_half(table.checksums[row]));
            });
            if (whole) take(record);
            else lose(whole.error(), StoredRecord(fields_of(table.columns, row), payload.size()));
        }
    }
}

/// Makes one part of the records that `feed(take)` gives. REQUIRES: it gives at least one.
template <class Feed>
void write_replacement(Storage& storage, const Key& of, MaintenanceReport& report, const Feed& feed) {
    Draft draft(storage, replacement_key(of));
    common::Columns piece;
    feed([&](const RecordView& record) {
        if (piece.bytes() >= piece_size) {
            draft.append(piece, piece.size());
            piece.truncate(0);
        }
        piece.add(record);
    });
    draft.append(piece, piece.size());
    draft.finish(report);
}

class Job {
public:
    explicit Job(Storage& storage) : storage_(storage) {}

    /// Runs `work`. False if it met damage.
    template <class Work> bool attempt(const Work& work) {
        const Result<void> result = damage_of(work);
        if (!result) damage_ = result;
        return result.has_value();
    }

    /// Copies what `dropped` does not take into one new part, and marks the inputs to go.
    void replace(std::span<const Part> inputs, std::span<const Filter> dropped) {
        const auto give_up = [](const BackendError& fault, const StoredRecord&) { fail(Failure(fault)); };
        write_replacement(storage_, inputs.back().key, report_, [&](const auto& take) {
            for (const Part& input : inputs) each_record(storage_, input, dropped, take, give_up);
        });
        doomed_.insert(doomed_.end(), inputs.begin(), inputs.end());
    }

    void drop(const Part& part) { doomed_.push_back(part); }

    MaintenanceReport finish(Writers writers) {
        std::ranges::reverse(doomed_);
        storage_.remove(doomed_, writers, report_);
        damage_.value();
        return report_;
    }

private:
    Storage& storage_;
    std::vector<Part> doomed_;
    MaintenanceReport report_;
    Result<void> damage_;
};

} // namespace

MaintenanceReport erase_from(Storage& storage, std::span<const Part> parts, std::span<const Filter> filters,
                             Writers writers) {
    Job job(storage);
    for (const Part& part : parts) {
        std::vector<Filter> near(filters.begin(), filters.end());
        std::erase_if(near, [&](const Filter& filter) { return !part.may_have(filter.first_step, filter.last_step); });
        if (near.empty()) continue;
        job.attempt([&] {
            const common::Columns columns = read_checked_table(storage, part).columns;
            std::size_t passing = 0;
            for (std::size_t row = 0; row < columns.size(); ++row) {
                if (common::passes_any(near, fields_of(columns, row))) ++passing;
            }
            if (passing == columns.size()) job.drop(part);
            else if (passing > 0) job.replace({&part, 1}, near);
        });
    }
    return job.finish(writers);
}

MaintenanceReport merge_small(Storage& storage, std::span<const Part> parts, Writers writers) {
    Job job(storage);
    // Only neighbours merge, so that the order of writing holds.
    std::vector<Part> run;
    std::uint64_t run_bytes = 0;
    const auto end_run = [&] {
        if (run.size() > 1) job.attempt([&] { job.replace(run, {}); });
        run.clear();
        run_bytes = 0;
    };
    for (const Part& part : parts) {
        std::uint64_t bytes = 0;
        const bool sound = job.attempt([&] {
            const common::Columns columns = read_checked_table(storage, part).columns;
            bytes = columns.bytes() + columns.payload_offsets.back();
        });
        if (!sound || run_bytes + bytes > largest_merge) end_run();
        if (sound) run.push_back(part);
        run_bytes += bytes;
    }
    end_run();
    return job.finish(writers);
}

MaintenanceReport replace_damaged(Storage& storage, std::span<const Part> parts, RepairMode mode,
                                  const DamageVisitor& on_damage, const SetAside& set_aside) {
    MaintenanceReport report;
    for (const Part& part : parts) {
        bool has_whole = false;
        bool has_lost = false;
        const Result<void> table = damage_of([&] {
            each_record(
                storage, part, {}, [&](const RecordView&) { has_whole = true; },
                [&](const BackendError& fault, const StoredRecord& lost) {
                    has_lost = true;
                    on_damage({fault.message, &lost});
                });
        });
        if (table && !has_lost) continue;
        if (!table) on_damage({table.error().message});
        ++report.files_removed;
        if (mode == RepairMode::dry_run) continue;
        if (has_whole) {
            write_replacement(storage, part.key, report, [&](const auto& take) {
                each_record(storage, part, {}, take, [](const BackendError&, const StoredRecord&) {});
            });
        }
        set_aside(part, report);
    }
    return report;
}

} // namespace cairn::parts
