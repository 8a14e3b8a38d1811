#include "common/segment/index.hpp"

namespace cairn::segment {

namespace {

std::uint64_t footer_check(const Footer& footer, const SegmentName& name) {
    return seeded_checksum(bytes_of(footer).first(offsetof(Footer, check)), checksum(name.text()));
}

/// The place of each block, which follows from the footer's counts.
struct Layout {
    explicit Layout(const Footer& footer) : end(footer.index_offset) {
        older = next<Entry>(footer.older_count, 0);
        older_fences = next<Fence>(pages_for(footer.older_count), footer.older_fences_check);
        newest = next<Entry>(footer.newest_count, 0);
        keys = next<std::uint32_t>(footer.newest_count, footer.keys_check);
        newest_fences = next<Fence>(pages_for(footer.newest_count), footer.newest_fences_check);
        sections = next<Section>(footer.section_count, footer.sections_check);
        moments = next<Moment>(footer.moment_count, footer.moments_check);
        end += sizeof(Footer);
    }

    template <class T> Block next(std::uint64_t count, std::uint64_t check) {
        return {std::exchange(end, end + count * sizeof(T)), count, check};
    }

    std::uint64_t end;
    Block older, older_fences, newest, keys, newest_fences, sections, moments;
};

/// A source whose last bytes are fetched at once. For a rank's segment they hold all that opening needs.
class Tail final : public Source {
public:
    explicit Tail(Source& source) : source_(source), size_(source.size()), bytes_(std::min(size_, fetched)) {
        read_exactly(source, size_ - bytes_.size(), bytes_);
    }

    std::string location() const override { return source_.location(); }
    std::uint64_t size() override { return size_; }
    std::size_t read(std::uint64_t offset, std::span<char> into) override {
        const std::uint64_t start = size_ - bytes_.size();
        if (offset < start || offset + into.size() > size_) return source_.read(offset, into);
        std::copy_n(bytes_.data() + (offset - start), into.size(), into.begin());
        return into.size();
    }

private:
    static constexpr std::uint64_t fetched = 4096;

    Source& source_;
    std::uint64_t size_;
    std::vector<char> bytes_;
};

Footer read_footer(Source& source, const SegmentName& name) {
    const std::uint64_t size = source.size();
    if (size < sizeof(Header) + sizeof(Footer)) fail(damage_in(source, size, "the file is cut short"));
    const std::uint64_t offset = size - sizeof(Footer);
    Footer footer{};
    read_exactly(source, offset, room_of_all(std::span(&footer, 1)));
    if (footer.check != footer_check(footer, name)) {
        fail(damage_in(source, offset, "the footer fails its checksum: the file is damaged, cut short or renamed"));
    }
    if (footer.version != format_version) {
        fail(damage_in(source, offset, "this cairn cannot read format version " + std::to_string(footer.version)));
    }
    const std::uint64_t largest = std::max(
        {footer.index_offset, footer.older_count, footer.newest_count, footer.section_count, footer.moment_count});
    if (largest > size || footer.section_count == 0 || Layout(footer).end != size) {
        fail(damage_in(source, offset, "the footer does not match the file's size"));
    }
    return footer;
}

bool times_rise(std::span<const Moment> moments) {
    return std::ranges::is_sorted(moments, {}, &Moment::time);
}

std::vector<std::uint32_t> keys_of(std::span<const Entry> entries) {
    std::vector<std::uint32_t> keys(entries.size());
    std::ranges::transform(entries, keys.begin(), key_of, &Entry::hash);
    return keys;
}

} // namespace

void write_index(Output& output, std::uint64_t offset, const SegmentName& name, const SortedEntries& entries,
                 std::span<const Section> sections) {
    const auto append_block = [&](const auto& values) {
        const std::span<const char> bytes = bytes_of_all(std::span(values));
        output.append(bytes);
        return checksum(bytes);
    };
    Footer footer{};
    footer.index_offset = offset;
    footer.older_count = entries.older.size();
    footer.newest_count = entries.newest.size();
    footer.section_count = sections.size();
    footer.moment_count = entries.moments.size();
    footer.has_repeats = entries.has_repeats ? 1 : 0;
    footer.version = format_version;

    output.append(bytes_of_all(std::span(entries.older)));
    footer.older_fences_check = append_block(make_fences(entries.older));
    output.append(bytes_of_all(std::span(entries.newest)));
    footer.keys_check = append_block(keys_of(entries.newest));
    footer.newest_fences_check = append_block(make_fences(entries.newest));
    footer.sections_check = append_block(sections);
    footer.moments_check = append_block(entries.moments);
    footer.check = footer_check(footer, name);
    output.append(bytes_of(footer));
}

Index::Index(SortedEntries entries, Origin origin, std::uint64_t frames_end)
    : moments_(std::move(entries.moments)), times_rise_(times_rise(moments_)), sections_{{origin, sizeof(Header)}},
      newest_(std::make_unique<Table>(std::move(entries.newest))),
      older_(std::make_unique<Table>(std::move(entries.older))), frames_end_(frames_end),
      has_repeats_(entries.has_repeats) {}

Index::Index(const SegmentName& name, OpenSource open) : open_(std::move(open)) {
    const std::shared_ptr<Source> source = open_();
    Tail tail(*source);
    const Footer footer = read_footer(tail, name);
    const Layout layout(footer);
    moments_ = read_block<Moment>(tail, layout.moments);
    times_rise_ = times_rise(moments_);
    sections_ = read_block<Section>(tail, layout.sections);
    newest_ = std::make_unique<Table>(open_, layout.newest.offset, layout.newest.count, layout.newest_fences,
                                      read_block<Fence>(tail, layout.newest_fences));
    older_ = std::make_unique<Table>(open_, layout.older.offset, layout.older.count, layout.older_fences,
                                     std::vector<Fence>{});
    keys_ = layout.keys;
    frames_end_ = footer.index_offset;
    has_repeats_ = footer.has_repeats != 0;
}

bool Index::has_no_rival(const Wanted& wanted, std::int64_t step) const {
    if (has_repeats_ || moments_.empty()) return false;
    if (wanted.newest_only) return step == moments_.back().step;
    const MomentSpan span = moments_of(wanted);
    return span.first < span.end && moments_[span.first].step == step && moments_[span.end - 1].step == step;
}

std::vector<std::uint32_t> Index::keys() const {
    return open_ ? read_block<std::uint32_t>(*open_(), keys_) : keys_of(newest_->entries());
}

Origin Index::origin_at(std::uint64_t offset) const {
    const auto after = std::ranges::upper_bound(sections_.begin() + 1, sections_.end(), offset, {}, &Section::offset);
    return std::prev(after)->origin;
}

void Index::verify() const {
    older_->verify();
    newest_->verify();
    keys();
}

void Index::refuse_entry() const {
    fail(damage_in(*open_(), frames_end_, "an entry of the index has no step and time"));
}

MomentSpan Index::moments_of(const Wanted& wanted) const {
    const auto within = [](std::span<const Moment> sorted, const Range& range, std::int64_t Moment::*field) {
        const auto first = std::ranges::lower_bound(sorted, range.first, {}, field);
        return std::span(first, std::ranges::upper_bound(first, sorted.end(), range.last, {}, field));
    };
    std::span<const Moment> span = within(moments_, wanted.steps, &Moment::step);
    if (times_rise_) span = within(span, wanted.times, &Moment::time);
    const auto first = static_cast<std::uint32_t>(span.data() - moments_.data());
    return {first, first + static_cast<std::uint32_t>(span.size())};
}

} // namespace cairn::segment
