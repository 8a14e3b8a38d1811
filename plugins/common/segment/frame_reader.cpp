#include "common/segment/frame_reader.hpp"

namespace cairn::segment {

namespace {

// A payload up to this size is taken together with its head. A larger one is streamed.
constexpr std::uint64_t largest_small_payload = 32 << 10;

} // namespace

void FrameReader::attach(std::shared_ptr<Source> source, std::uint64_t seed, std::uint64_t end) {
    window_.attach(std::move(source), end);
    seed_ = seed;
}

bool FrameReader::is_small() const {
    return payload_size_ <= largest_small_payload;
}

bool FrameReader::read_head(std::uint64_t offset, std::uint64_t size) {
    window_.aim(offset, size);
    // Taking more than a bare frame could move the window past the start of the next one.
    std::span<const char> bytes = window_.take(offset, sizeof(FramePrefix));
    if (bytes.size() < sizeof(FramePrefix)) return false;
    const auto prefix = load<FramePrefix>(bytes);
    kind_ = prefix.kind;
    offset_ = offset;
    if (kind_ == FrameKind::commit || kind_ == FrameKind::end) {
        end_ = offset + sizeof prefix;
        return prefix.check == static_cast<std::uint32_t>(head_hash(bytes.first(sizeof prefix), seed_, offset));
    }
    if (kind_ != FrameKind::record) return false;
    bytes = window_.take(offset, sizeof(RecordHead));
    if (bytes.size() < sizeof(RecordHead)) return false;

    const auto head = load<RecordHead>(bytes);
    const std::size_t head_size = sizeof head + prefix.id_size;
    payload_size_ = head.payload_size;
    end_ = offset + record_overhead + prefix.id_size + payload_size_;
    if (payload_size_ > window_.end() || end_ > window_.end()) return false;

    const std::size_t wanted = is_small() ? end_ - offset : head_size;
    if (wanted > size) window_.aim(offset, wanted);
    bytes = window_.take(offset, wanted);
    if (bytes.size() < wanted) return false;
    head_hash_ = head_hash(bytes.first(head_size), seed_, offset);
    // The head may have been read twice, and the file may have changed in between.
    if (prefix.check != static_cast<std::uint32_t>(head_hash_) || std::memcmp(bytes.data(), &head, sizeof head) != 0) {
        return false;
    }

    std::string_view id(bytes.data() + sizeof head, prefix.id_size);
    if (!is_small()) id = large_id_.assign(id);
    small_rest_ = bytes.subspan(head_size);
    record_ = {id, head.moment.step, head.moment.time, {}, head.moment.epoch};
    return true;
}

bool FrameReader::read_record_head(std::uint64_t offset) {
    return read_head(offset) && (kind_ != FrameKind::commit || read_head(end_)) && kind_ == FrameKind::record;
}

std::uint64_t FrameReader::find_record_after(std::uint64_t offset, std::uint64_t limit) {
    constexpr std::size_t kind_at = offsetof(FramePrefix, kind);
    constexpr auto first_kind_byte = static_cast<char>(static_cast<std::uint16_t>(FrameKind::record) & 0xffU);
    for (++offset; offset < limit;) {
        const std::span<const char> bytes =
            window_.piece(offset + kind_at, std::min<std::uint64_t>(limit - offset, 64 << 10));
        if (bytes.empty()) break;
        const std::size_t skip = std::ranges::find(bytes, first_kind_byte) - bytes.begin();
        offset += skip;
        if (skip == bytes.size()) continue;
        if (read_head(offset) && kind_ == FrameKind::record) return offset;
        ++offset;
    }
    return limit;
}

template <class Take> bool FrameReader::stream_payload(const Take& take) {
    window_.aim(offset_, end_ - offset_);
    const std::uint64_t payload_end = end_ - sizeof(std::uint64_t);
    Checksummer sum;
    for (std::uint64_t at = payload_end - payload_size_; at < payload_end;) {
        const std::span<const char> piece = window_.piece(at, payload_end - at);
        if (piece.empty()) return false;
        take(piece);
        sum.add(piece);
        at += piece.size();
    }
    const std::span<const char> check = window_.take(payload_end, sizeof(std::uint64_t));
    return check.size() == sizeof(std::uint64_t) && load<std::uint64_t>(check) == (sum.result() ^ head_hash_);
}

bool FrameReader::check_payload() {
    if (!is_small()) return stream_payload([](std::span<const char>) {});
    return load<std::uint64_t>(small_rest_.subspan(payload_size_)) ==
           (checksum(small_rest_.first(payload_size_)) ^ head_hash_);
}

bool FrameReader::read_into(RecordSink& sink) {
    StoredRecord start = record();
    if (is_small()) start.payload = small_rest_.first(payload_size_);
    sink.begin(start);
    return is_small() ? check_payload() : stream_payload([&](std::span<const char> piece) { sink.append(piece); });
}

std::optional<StoredRecord> FrameReader::read_whole() {
    // One huge record should not leave its memory tied up for the life of the reader.
    if (large_payload_.capacity() > std::max<std::uint64_t>(2 * payload_size_, 4 << 20))
        large_payload_ = BigVector<char>();
    StoredRecord whole = record();
    if (is_small()) {
        whole.payload = small_rest_.first(payload_size_);
        return check_payload() ? std::optional(whole) : std::nullopt;
    }
    if (large_payload_.capacity() < payload_size_) large_payload_ = BigVector<char>();
    large_payload_.resize(payload_size_);
    whole.payload = large_payload_;
    char* next = large_payload_.data();
    const bool checked =
        stream_payload([&](std::span<const char> piece) { next = std::copy(piece.begin(), piece.end(), next); });
    return checked ? std::optional(whole) : std::nullopt;
}

std::optional<std::string_view> FrameReader::id_after_next() const {
    std::uint64_t at = end_;
    for (int records = 0, frames = 0; frames < 4; ++frames) {
        const std::span<const char> bytes = window_.peek(at);
        if (bytes.size() < sizeof(RecordHead)) break;
        const auto head = load<RecordHead>(bytes);
        if (head.prefix.kind != FrameKind::record) at += sizeof(FramePrefix);
        else if (++records < 2) at += record_overhead + head.prefix.id_size + head.payload_size;
        else return std::string_view(bytes.data(), bytes.size()).substr(sizeof head, head.prefix.id_size);
    }
    return std::nullopt;
}

} // namespace cairn::segment
