#include "common/segment/name.hpp"

#include <algorithm>
#include <charconv>
#include <random>

namespace cairn::segment {

namespace {

constexpr std::array<std::string_view, 3> codec_suffixes{"", ".zstd", ".lz4"};
constexpr std::array<std::string_view, 4> state_suffixes{".tmp", ".open", ".synced", ".cairn"};

template <class Number>
void put_number(std::string& text, std::string_view label, Number value, int base = 10, std::size_t width = 0) {
    std::array<char, 20> digits{};
    const std::string_view number(digits.data(), std::to_chars(digits.begin(), digits.end(), value, base).ptr);
    text.append(label).append(width - std::min(width, number.size()), '0').append(number);
}

bool take(std::string_view& text, std::string_view prefix) {
    const bool there = text.starts_with(prefix);
    if (there) text.remove_prefix(prefix.size());
    return there;
}

template <class Number> void take_number(std::string_view& text, std::string_view label, Number& value, int base = 10) {
    if (!take(text, label)) return;
    text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), value, base).ptr - text.data());
}

} // namespace

Codec codec_named(std::string_view name) {
    if (name == "none") return Codec::none;
    return name == "zstd" ? Codec::zstd : Codec::lz4;
}

std::uint64_t reserved_bits(std::string_view id, std::uint64_t hash) {
    if (!id.starts_with(reserved_id_prefix)) return 0;
    std::uint64_t bits = 0;
    for (int i = 0; i < 4; ++i, hash >>= 6U) bits |= std::uint64_t{1} << (hash & 63U);
    return bits;
}

std::optional<SegmentName> SegmentName::parse(std::string_view text) {
    SegmentName name;
    std::string_view rest = text;
    take_number(rest, "", name.origin.generation);
    take_number(rest, "-", name.origin.writer, 16);
    take_number(rest, "-", name.revision, 16);
    for (const Codec codec : {Codec::zstd, Codec::lz4}) {
        if (take(rest, codec_suffixes.at(static_cast<std::size_t>(codec)))) name.codec = codec;
    }
    take_number(rest, ".step", name.summary.steps.first);
    take_number(rest, "_", name.summary.steps.last);
    take_number(rest, ".time", name.summary.times.first);
    take_number(rest, "_", name.summary.times.last);
    take_number(rest, ".r", name.summary.reserved_ids, 16);
    const auto* suffix = std::find(state_suffixes.begin(), state_suffixes.end(), rest);
    if (suffix == state_suffixes.end()) return std::nullopt;
    name.state = static_cast<State>(suffix - state_suffixes.begin());
    // The reading above is lenient. This makes it exact.
    if (name.text() != text) return std::nullopt;
    return name;
}

std::string SegmentName::text() const {
    std::string text;
    text.reserve(128);
    put_number(text, "", origin.generation, 10, 8);
    put_number(text, "-", origin.writer, 16, 16);
    if (revision != 0) put_number(text, "-", revision, 16, 16);
    text += codec_suffixes.at(static_cast<std::size_t>(codec));
    if (state == State::sealed) {
        put_number(text, ".step", summary.steps.first);
        put_number(text, "_", summary.steps.last);
        put_number(text, ".time", summary.times.first);
        put_number(text, "_", summary.times.last);
        if (summary.reserved_ids != 0) put_number(text, ".r", summary.reserved_ids, 16, 16);
    }
    text += state_suffixes.at(static_cast<std::size_t>(state));
    if (is_set_aside) text += ".damaged";
    return text;
}

std::uint64_t SegmentName::seed() const {
    return seeded_checksum(bytes_of(origin), revision);
}

std::uint64_t random_word() {
    std::random_device device;
    return std::uniform_int_distribution<std::uint64_t>(1)(device);
}

} // namespace cairn::segment
