#include "ngsr/scanner.hpp"

#include "common/catalog.hpp"

namespace cairn::ngsr {

std::string_view Scanner::bytes_at(std::uint64_t offset, std::size_t size) {
    if (offset < window_start_ || offset + size > window_start_ + window_.size()) {
        // Between large payloads a full window would be read only to be skipped.
        constexpr std::size_t page = 4096;
        const std::size_t ahead = record_.payload_size > 16 * page ? page : window_size;
        window_.resize(std::min<std::uint64_t>(std::max(size, ahead), end_ - offset));
        window_start_ = offset;
        if (file_.read_at(offset, window_) < window_.size()) {
            fail(io_error("read " + printable(file_.path()) + ": it shrank while it was being read"));
        }
    }
    return {window_.data() + (offset - window_start_), size};
}

bool Scanner::stop(const std::string& why) {
    flaw_.emplace().message = printable(file_.path()) + " at offset " + std::to_string(next_) + ": " + why;
    return false;
}

bool Scanner::has_a_later_header() {
    for (std::uint64_t from = next_ + header_size; from < end_; from += window_size - header_size) {
        const std::string_view piece = bytes_at(from, std::min<std::uint64_t>(end_ - from, window_size));
        for (std::size_t at = piece.find(magic_and_version); at != std::string_view::npos;
             at = piece.find(magic_and_version, at + 1)) {
            const bool is_cut = from + at + header_size > end_;
            if (is_cut) return true;
            if (at + header_size <= piece.size() && Header::decode(&piece[at]).payload_size <= max_payload) return true;
        }
    }
    return false;
}

bool Scanner::stop_at_tear(std::size_t header_and_id) {
    // A damaged length can look like a cut, and would hide the records that follow, whole or not.
    if (has_a_later_header()) return stop("bad length: the record runs over those that follow it");

    Flaw tear;
    tear.remains = bytes_at(next_, std::min<std::uint64_t>(end_ - next_, header_and_id));
    const auto lost = tear.lost();
    stop("the last record" +
         (lost ? ", " + quote(lost->id) + " at step " + std::to_string(lost->time_step) + "," : "") + " is cut short");
    flaw_->torn = true;
    flaw_->remains = std::move(tear.remains);
    return false;
}

bool Scanner::next() {
    if (next_ >= end_ || flaw_) return false;
    const std::string_view start = bytes_at(next_, std::min<std::uint64_t>(end_ - next_, header_size));
    if (!magic_and_version.starts_with(start.substr(0, step_at))) {
        if (!start.starts_with(magic))
            return stop("bad magic: " + quote(start.substr(0, magic.size())) + " is not 'NGSR'");
        return stop("bad version: " + std::to_string(static_cast<unsigned char>(start[magic.size()])) + " is not 1");
    }
    if (start.size() < header_size) return stop_at_tear(header_size);

    const Header header = Header::decode(start.data());
    if (header.payload_size > max_payload) {
        return stop("bad length: a payload of " + std::to_string(header.payload_size) + " bytes is over 1 GiB");
    }
    if (header.record_size() > end_ - next_) return stop_at_tear(header_size + header.id_size);

    record_ =
        common::without_payload(bytes_at(next_ + header_size, header.id_size), header.moment, header.payload_size);
    offset_ = next_;
    next_ += header.record_size();
    return true;
}

} // namespace cairn::ngsr
