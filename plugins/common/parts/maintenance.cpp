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

/// Makes one part of the records that `feed(take)` gives from `inputs`. REQUIRES: it gives at least one.
template <class Feed>
Part write_replacement(const Site& site, std::span<const Part> inputs, MaintenanceReport& report, const Feed& feed) {
    Storage& storage = site.storage;
    const Key key = replacement_key(inputs.back().key);
    const common::Claim claim{key.tag, std::ranges::min(inputs, {}, &Part::first_step).first_step,
                              std::ranges::max(inputs, {}, &Part::last_step).last_step};
    common::Rewrite rewrite(storage.markers(), claim, site.location);
    storage.forget_listing();
    for (const Part& input : inputs) {
        rewrite.require_input(input.key.tag, input.key.is_replacement(), [&] { return storage.has(input); });
    }
    Draft draft(storage, key);
    common::Columns piece;
    feed([&](const RecordView& record) {
        if (piece.bytes() >= piece_size) {
            draft.append(piece, piece.size());
            piece.truncate(0);
        }
        piece.add(record);
    });
    draft.append(piece, piece.size());
    Part output;
    rewrite.publish([&] { output = draft.finish(report); },
                    [&] {
                        storage.remove({&output, 1}, Writers::may_be_running, report);
                    });
    return output;
}

class Job {
public:
    Job(const Site& site, Writers writers) : site_(site), writers_(writers) {}

    /// With the writers stopped, it first removes what killed rewrites left.
    Survey look_and_sweep() {
        Survey survey = site_.look();
        if (writers_ != Writers::stopped || survey.claims.empty()) return survey;
        site_.storage.remove(survey.void_parts, Writers::may_be_running, report_);
        std::exchange(survey.claims, {}).sweep(site_.storage.markers());
        return survey;
    }

    /// Runs `work`. False if it met damage.
    template <class Work> bool attempt(const Work& work) {
        const Result<void> result = damage_of(work);
        if (!result) damage_ = result;
        return result.has_value();
    }

    /// Copies what `dropped` does not take into one new part, and marks the inputs to go.
    Part replace(std::span<const Part> inputs, std::span<const Filter> dropped) {
        const auto give_up = [](const BackendError& fault, const StoredRecord&) { fail(Failure(fault)); };
        const Part output = write_replacement(site_, inputs, report_, [&](const auto& take) {
            for (const Part& input : inputs) each_record(site_.storage, input, dropped, take, give_up);
        });
        doomed_.insert(doomed_.end(), inputs.begin(), inputs.end());
        return output;
    }

    /// Marks it to go if any of its records pass `filters`. Returns the part that has the others.
    std::optional<Part> erase(const Part& part, std::span<const Filter> filters) {
        std::vector<Filter> near(filters.begin(), filters.end());
        std::erase_if(near, [&](const Filter& filter) { return !part.may_have(filter.first_step, filter.last_step); });
        std::optional<Part> rest;
        if (near.empty()) return rest;
        attempt([&] {
            const common::Columns columns = read_checked_table(site_.storage, part).columns;
            std::size_t passing = 0;
            for (std::size_t row = 0; row < columns.size(); ++row) {
                if (common::passes_any(near, fields_of(columns, row))) ++passing;
            }
            if (passing == columns.size()) doomed_.push_back(part);
            else if (passing > 0) rest = replace({&part, 1}, near);
        });
        return rest;
    }

    bool has_doomed() const { return !doomed_.empty(); }

    void remove_doomed() {
        std::ranges::reverse(doomed_);
        site_.storage.remove(std::exchange(doomed_, {}), writers_, report_);
    }

    MaintenanceReport outcome() const {
        damage_.value();
        return report_;
    }

private:
    const Site& site_;
    Writers writers_;
    std::vector<Part> doomed_;
    MaintenanceReport report_;
    Result<void> damage_;
};

} // namespace

MaintenanceReport erase_from(const Site& site, std::span<const Filter> filters, Writers writers) {
    Job job(site, writers);
    std::set<Key> examined;
    bool is_first = true;
    common::erase_for_good(site.storage.markers(), filters, site.location, [&] {
        Survey survey = is_first ? job.look_and_sweep() : site.look();
        common::ErasePass pass{std::move(survey.claims), {}};
        for (const Part& part : survey.parts) {
            pass.listed.insert(part.key.tag);
            // What a writer has added since the erase began is none of its business.
            if (!examined.insert(part.key).second || (!is_first && !part.key.is_replacement())) continue;
            if (const std::optional<Part> rest = job.erase(part, filters)) examined.insert(rest->key);
        }
        pass.removed_any = job.has_doomed();
        if (std::exchange(is_first, false) || pass.removed_any) job.remove_doomed();
        return pass;
    });
    return job.outcome();
}

MaintenanceReport merge_small(const Site& site, Writers writers) {
    Job job(site, writers);
    const std::vector<Part> parts = job.look_and_sweep().parts;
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
            const common::Columns columns = read_checked_table(site.storage, part).columns;
            bytes = columns.bytes() + columns.payload_offsets.back();
        });
        if (!sound || run_bytes + bytes > largest_merge) end_run();
        if (sound) run.push_back(part);
        run_bytes += bytes;
    }
    end_run();
    job.remove_doomed();
    return job.outcome();
}

MaintenanceReport replace_damaged(const Site& site, RepairMode mode, const DamageVisitor& on_damage,
                                  const SetAside& set_aside) {
    Storage& storage = site.storage;
    MaintenanceReport report;
    for (const Part& part : site.look().parts) {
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
            write_replacement(site, {&part, 1}, report, [&](const auto& take) {
                each_record(storage, part, {}, take, [](const BackendError&, const StoredRecord&) {});
            });
        }
        set_aside(part, report);
    }
    return report;
}

} // namespace cairn::parts
