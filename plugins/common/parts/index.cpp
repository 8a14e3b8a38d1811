#include "common/parts/index.hpp"

#include "common/parts/table.hpp"

namespace cairn::parts {

bool DamagedPart::could_win(const Query& query, const std::optional<kit::Moment>& best) const {
    if (query.kind == Query::Kind::at_step) return part.may_have(query.value, query.value);
    return query.kind == Query::Kind::at_time || !best || best->step <= part.last_step;
}

void Index::add(const Part& part) {
    common::make_room(limits_, 1);
    const Result<Table> table = guarded([&] { return read_checked_table(storage_, part); });
    if (!table) {
        if (table.error().kind != BackendError::Kind::Corrupted) fail(Failure(table.error()));
        damaged_.push_back({part, table.error().message});
        limits_.push_back(limits_.back());
        return;
    }
    constexpr std::size_t look_ahead = 8;
    const common::Columns& columns = table->columns;
    catalog_.reserve(columns.size());
    limits_.push_back(catalog_.extend([&](const auto& add_row) {
        for (std::size_t row = 0; row < columns.size();) {
            const Rows& block = blocks_.emplace_back(block_from(part, columns, row, storage_.block_size()));
            for (; row < block.first + block.count; ++row) {
                const auto offset = static_cast<std::uint32_t>(columns.payload_offsets[row] - block.offset);
                if (row + look_ahead < columns.size()) add_row.expect(columns.id(row + look_ahead));
                add_row(columns.id(row), columns.moment(row),
                        Place{&block, columns.payload_size(row), offset, payload_half(table->checksums[row])});
            }
        }
    }));
}

Index::Extent Index::load(std::span<const Part> parts) {
    const std::lock_guard lock(loading_);
    used_ = true;
    while (limits_.size() <= parts.size()) add(parts[limits_.size() - 1]);
    Extent extent{this, limits_[parts.size()], {}};
    for (const DamagedPart& damaged : damaged_) {
        if (!parts.empty() && damaged.part.key <= parts.back().key) extent.damaged.push_back(damaged);
    }
    return extent;
}

std::shared_ptr<const std::vector<char>> Index::read_block(const Rows& block) {
    // A read in order will not come back, and reusing the memory costs far less than having the kernel find more.
    const Rows* before = last_read_.exchange(&block);
    if (before && before->part.key == block.part.key && before->first + before->count == block.first)
        cache_.erase(before);
    auto bytes = std::make_shared<std::vector<char>>(block.size);
    storage_.read_payloads(block, *bytes);
    return bytes;
}

void Index::read(const Version& version, RecordSink& sink) {
    const Place& place = version.place;
    const Rows& block = *place.block;
    StoredRecord record = version.record;
    if (place.size == 0) {
        sink.begin(record);
    } else if (block.size > storage_.block_size()) {
        sink.begin(record);
        const std::span<char> room = sink.extend(place.size);
        storage_.read_payloads(block, room);
        record.payload = room;
        check_payload(storage_, block.part, record, place.checksum);
    } else {
        const auto fetch = [&] { return read_block(block); };
        const auto bytes = cache_.get(&block, fetch, block.size);
        record.payload = std::span(*bytes).subspan(place.offset, place.size);
        check_payload(storage_, block.part, record, place.checksum);
        sink.begin(record);
    }
}

Listing::Listing(Storage& storage, std::vector<Part> parts, const Listing* earlier)
    : parts_(std::move(parts)), of_one_step_(storage) {
    const bool only_grown = earlier && std::ranges::mismatch(earlier->parts_, parts_).in1 == earlier->parts_.end();
    of_all_ = only_grown ? earlier->of_all_ : std::make_shared<Index>(storage);
    for (const Part& part : parts_) top_step_ = std::max(top_step_, part.last_step);
}

const Index::Extent& Listing::covering(std::int64_t first_step, std::int64_t last_step) {
    const std::lock_guard lock(mutex_);
    if (all_) return *all_;
    if (first_step == last_step) {
        if (one_step_ && step_ == first_step) return *one_step_;
        if (of_all_->claim_first_use()) {
            std::vector<Part> some = parts_;
            std::erase_if(some, [&](const Part& part) { return !part.may_have(first_step, last_step); });
            step_ = first_step;
            if (some.size() < parts_.size()) return one_step_.emplace(of_one_step_.load(some));
        }
    }
    return all_.emplace(of_all_->load(parts_));
}

std::pair<std::optional<Version>, const Index::Extent*> Listing::find(const Query& query) {
    if (query.kind != Query::Kind::at_time) {
        const std::int64_t step = query.kind == Query::Kind::at_step ? query.value : top_step_;
        const Index::Extent& near = covering(step, step);
        auto found = near.find(query);
        const bool settled = query.kind == Query::Kind::at_step || near.index == of_all_.get();
        if (settled || (found && found->record.time_step == step)) return {found, &near};
    }
    const Index::Extent& all = covering(Filter{}.first_step, Filter{}.last_step);
    return {all.find(query), &all};
}

} // namespace cairn::parts
