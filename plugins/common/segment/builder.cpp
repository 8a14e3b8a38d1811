#include "common/segment/builder.hpp"

#include "common/segment/index.hpp"

namespace cairn::segment {

namespace {

// This much of a payload stays in the processor's cache between being summed and being written.
constexpr std::size_t piece_size = 2 << 20;

} // namespace

SegmentBuilder::SegmentBuilder(const SegmentName& name, Output& output)
    : name_(name), seed_(name.seed()),
      packing_(name.codec == Codec::none ? nullptr : std::make_unique<PackingOutput>(output, name)),
      output_(packing_ ? *packing_ : output), sections_{{name.origin, sizeof(Header)}} {
    const Mark mark = Mark::of(sizeof(Header), seed_);
    output.append(bytes_of(Header{magic, format_version, {mark, mark}}));
}

void SegmentBuilder::add(const RecordView& record) {
    const Moment moment = kit::moment_of(record);
    entries_.add(record.id, moment, size_, record_overhead + record.id.size() + record.payload.size());

    const RecordHead fields{
        {0, FrameKind::record, static_cast<std::uint16_t>(record.id.size())}, record.payload.size(), moment};
    if (head_.size() < sizeof fields + record.id.size()) head_.resize(sizeof fields + record.id.size());
    const std::span<char> head(head_.data(), sizeof fields + record.id.size());
    std::memcpy(head.data(), &fields, sizeof fields);
    std::copy(record.id.begin(), record.id.end(), head.begin() + sizeof fields);
    // Summed here, since the processor stalls on reading back at once the head that it has just stored.
    const bool is_one_piece = record.payload.size() <= piece_size;
    std::uint64_t sum = is_one_piece ? checksum(record.payload) : 0;
    const std::uint64_t hash = head_hash(head, seed_, size_);
    std::memcpy(head.data(), &hash, sizeof(FramePrefix::check));

    append(head);
    if (is_one_piece) append(record.payload);
    else sum = append_in_pieces(record.payload);
    append(bytes_of(sum ^ hash));
}

std::uint64_t SegmentBuilder::append_in_pieces(std::span<const char> payload) {
    Checksummer sum;
    for (std::size_t at = 0; at < payload.size(); at += piece_size) {
        const std::span<const char> piece = payload.subspan(at, std::min(piece_size, payload.size() - at));
        append(piece);
        sum.add(piece);
    }
    return sum.result();
}

void SegmentBuilder::end_event() {
    append_bare_frame(FrameKind::commit);
    output_.flush();
}

void SegmentBuilder::keep() {
    output_.keep();
    kept_size_ = size_;
    kept_records_ = entries_.size();
}

bool SegmentBuilder::rewind() {
    size_ = kept_size_;
    entries_.truncate(kept_records_);
    return output_.rewind();
}

void SegmentBuilder::continue_from(Origin origin) {
    if (sections_.back().offset == size_) sections_.back().origin = origin;
    else if (sections_.back().origin != origin) sections_.push_back({origin, size_});
}

SegmentName SegmentBuilder::finish() {
    append_bare_frame(FrameKind::end);
    const SortedEntries sorted = entries_.sort(0, entries_.size());
    SegmentName sealed = name_.in_state(State::sealed);
    sealed.summary = sorted.summary;
    write_index(output_, size_, sealed, sorted, sections_);
    if (packing_) packing_->finish();
    return sealed;
}

std::span<const BlockPlace> SegmentBuilder::kept_blocks() const {
    return packing_ ? packing_->kept_places() : std::span<const BlockPlace>{};
}

void SegmentBuilder::append(std::span<const char> bytes) {
    output_.append(bytes);
    size_ += bytes.size();
}

void SegmentBuilder::append_bare_frame(FrameKind kind) {
    FramePrefix frame{0, kind, 0};
    frame.check = static_cast<std::uint32_t>(head_hash(bytes_of(frame), seed_, size_));
    append(bytes_of(frame));
}

} // namespace cairn::segment
