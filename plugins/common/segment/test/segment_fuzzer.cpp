// An input is one byte that picks the file's name, and then the file.
#include "common/claims.hpp"
#include "common/segment/cursor.hpp"
#include "common/segment/walk.hpp"
#include "support/fuzz.hpp"

namespace cairn::fuzz {

using namespace segment;

namespace {

constexpr int name_count = 12;
/// The most that a compressed file can unpack to, for each of its bytes.
constexpr std::uint64_t largest_expansion = block_size / sizeof(BlockPlace);

SegmentName name_for(unsigned char choice) {
    const bool merged = choice % name_count >= 9;
    const State state = merged ? State::sealed : static_cast<State>(1 + choice % name_count / 3);
    return {{2, 1}, merged ? 7U : 0U, static_cast<Codec>(choice % 3), state, Summary::anything()};
}

class InputSource final : public Source {
public:
    explicit InputSource(std::string_view bytes) : bytes_(bytes) {}
    std::string location() const override { return "input"; }
    std::uint64_t size() override { return bytes_.size(); }
    std::size_t read(std::uint64_t offset, std::span<char> into) override {
        return offset < bytes_.size() ? bytes_.copy(into.data(), into.size(), offset) : 0;
    }

private:
    std::string_view bytes_;
};

class InputVolume final : public Volume {
public:
    explicit InputVolume(std::string_view bytes) : source_(std::make_shared<InputSource>(bytes)) {}
    std::optional<std::vector<std::string>> list() override { return std::nullopt; }
    std::shared_ptr<Source> open(const SegmentName& /*name*/) override { return source_; }
    std::unique_ptr<Draft> create(const SegmentName& /*name*/) override { return nullptr; }
    void remove(const SegmentName& /*name*/) override {}
    void sync() override {}
    std::unique_ptr<common::Markers> markers() override { return nullptr; }
    std::size_t open_limit() const override { return 1; }

private:
    std::shared_ptr<Source> source_;
};

struct SeedOutput final : Output {
    std::string bytes;

    void flush() override {}
    void keep() override {}
    bool rewind() override { return false; }
    void overflow(std::span<const char> more) override { bytes.append(more.data(), more.size()); }
};

std::string seed_for(unsigned char choice) {
    const SegmentName name = name_for(choice);
    SeedOutput output;
    SegmentBuilder builder(name, output);
    // Compressed, a payload that is too large to be read with its head still makes a small seed.
    const std::vector<char> payload(name.codec == Codec::lz4 && name.revision != 0 ? 33'000 : 20, 'p');
    for (const std::int64_t step : {1, 2, 2}) {
        if (name.revision != 0) builder.continue_from({static_cast<std::uint64_t>(step), 1});
        builder.add({"a", step, step * 60, std::span(payload).first(step == 1 ? payload.size() : 5), 9});
        builder.add({step == 1 ? "b" : "ab", step, step * 60, {}, 9});
        builder.end_event();
        builder.keep();
    }
    if (name.state == State::sealed) builder.finish();
    if (name.state != State::open) {
        const Mark mark = Mark::of(builder.kept_size(), name.seed());
        std::memcpy(&output.bytes.at(offsetof(Header, marks)), &mark, sizeof mark);
    }
    return static_cast<char>(choice) + output.bytes;
}

template <class Read> void survive(const Read& read) {
    const auto result = guarded(read);
    if (!result && result.error().kind != BackendError::Kind::Corrupted) throw std::logic_error(result.error().message);
}

} // namespace

std::vector<std::string> seeds() {
    std::vector<std::string> all;
    for (unsigned char choice = 0; choice < name_count; ++choice) all.push_back(seed_for(choice));
    return all;
}

void try_input(std::string_view input) {
    if (input.empty()) return;
    const SegmentName name = name_for(static_cast<unsigned char>(input.front()));
    InputVolume volume(input.substr(1));
    SourceCache sources(volume, "store");
    const SharedSegment segment = name.state == State::sealed ? std::make_shared<Segment>(sources, name)
                                                              : Segment::scan(sources, name, false, nullptr);
    const Catalog catalog({segment});
    const std::uint64_t largest = input.size() * (name.codec == Codec::none ? 1 : largest_expansion);
    must_hold(segment->source()->size() <= largest, "the file unpacks to more than the bound");
    const RecordVisitor visit = [&](const StoredRecord& record) {
        must_hold(record.payload_size <= largest, "a payload is larger than its file");
        return true;
    };

    Cursor cursor(false);
    Record found;
    RecordFiller filler(found);
    for (const Query& query : {Query{"a"}, Query{"ab"}, Query{"b", Query::Kind::at_step, 1},
                               Query{"a", Query::Kind::at_step, 1}, Query{"a", Query::Kind::at_time, 60}}) {
        survive([&] { return cursor.find(catalog, query, filler); });
    }
    survive([&] { return cursor.list(catalog, {"a"}, Payloads::read, visit); });
    survive([&] {
        return walk_versions(catalog, {}, Payloads::read, false,
                             [&](const StoredRecord& record, Origin) { return visit(record); });
    });
    survive([&] { return verify_segments({segment}, false, visit, [](const Damage&) {}); });
}

} // namespace cairn::fuzz
