// ngen's wire format, version 1. A file is records back to back: a header, the id, the payload.
#pragma once

#include <cairn/plugin/winner.hpp>

#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <string_view>

namespace cairn::ngsr {

static_assert(std::endian::native == std::endian::little, "fields are copied as they lie in memory");

inline constexpr std::string_view magic = "NGSR";
inline constexpr std::string_view magic_and_version = "NGSR\x01";
inline constexpr std::size_t step_at = magic_and_version.size();
inline constexpr std::size_t time_at = step_at + 8;
inline constexpr std::size_t epoch_at = time_at + 8;
inline constexpr std::size_t id_size_at = epoch_at + 8;
inline constexpr std::size_t payload_size_at = id_size_at + 2;
inline constexpr std::size_t header_size = payload_size_at + 8;

/// ngen refuses more.
inline constexpr std::uint64_t max_payload = std::uint64_t{1} << 30U;

using HeaderBytes = std::array<char, header_size>;

struct Header {
    kit::Moment moment;
    std::uint16_t id_size = 0;
    std::uint64_t payload_size = 0;

    static Header of(const StoredRecord& record) {
        return {kit::moment_of(record), static_cast<std::uint16_t>(record.id.size()), record.payload_size};
    }

    /// Checks nothing. REQUIRES: there are `header_size` bytes.
    static Header decode(const char* bytes) {
        Header header;
        each_field(header, [&](auto& field, std::size_t at) { std::memcpy(&field, bytes + at, sizeof field); });
        return header;
    }

    HeaderBytes encode() const {
        HeaderBytes bytes{};
        magic_and_version.copy(bytes.data(), magic_and_version.size());
        each_field(*this, [&](auto field, std::size_t at) { std::memcpy(&bytes.at(at), &field, sizeof field); });
        return bytes;
    }

    std::uint64_t record_size() const { return header_size + id_size + payload_size; }

private:
    template <class Self, class Visit> static void each_field(Self& header, const Visit& visit) {
        visit(header.moment.step, step_at);
        visit(header.moment.time, time_at);
        visit(header.moment.epoch, epoch_at);
        visit(header.id_size, id_size_at);
        visit(header.payload_size, payload_size_at);
    }
};

} // namespace cairn::ngsr
