#include "common/version_index.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <string>

namespace cairn::common {
namespace {

using Entry = VersionIndex::Entry;

struct Added {
    std::string id;
    kit::Moment moment;
    std::uint32_t rank;
};

/// The entries of one id below `limit`, in the order in which they count as written.
std::vector<Entry> writes_of(const std::vector<Added>& all, std::string_view id, Entry limit) {
    std::vector<Entry> entries;
    for (Entry entry = 0; entry < limit; ++entry) {
        if (all[entry].id == id) entries.push_back(entry);
    }
    std::ranges::stable_sort(entries, {}, [&](Entry entry) { return all[entry].rank; });
    return entries;
}

void compare_with_model(const VersionIndex& index, const std::vector<Added>& all, const Added& probe, Entry limit) {
    const std::vector<Entry> writes = writes_of(all, probe.id, limit);
    const auto moment = [&](Entry entry) { return all[entry].moment; };
    for (const Query& query : {Query{probe.id}, Query{probe.id, Query::Kind::at_step, probe.moment.step},
                               Query{probe.id, Query::Kind::at_time, probe.moment.time}}) {
        const Entry* winner = kit::choose_winner(query, writes, moment);
        REQUIRE(index.find(query, limit) == (winner ? std::optional(*winner) : std::nullopt));
    }
    REQUIRE(index.holds(probe.id, probe.moment, limit) == (std::ranges::count(writes, probe.moment, moment) > 0));

    const Filter filter{probe.id, probe.moment.step, probe.moment.step + probe.rank};
    std::vector<Entry> expected;
    for (auto at = writes.begin(); at != writes.end(); ++at) {
        const bool replaced = std::ranges::count(at + 1, writes.end(), moment(*at), moment) > 0;
        if (!replaced && filter.passes(moment(*at).step, moment(*at).epoch)) expected.push_back(*at);
    }
    std::ranges::sort(expected);
    REQUIRE(index.select(filter, limit) == expected);

    std::vector<Entry> of_any_id = index.select({std::nullopt, filter.first_step, filter.last_step}, limit);
    std::erase_if(of_any_id, [&](Entry entry) { return index.id(entry) != probe.id; });
    REQUIRE(of_any_id == expected);
}

TEST_CASE("the index answers as a search of every record would, at any limit and after truncation") {
    for (unsigned seed = 0; seed < 12; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        const auto below = [&](std::size_t bound) { return static_cast<std::uint32_t>(random() % bound); };
        const auto any = [&] {
            return Added{std::string(below(2 + seed * 3), 'x'), {below(1 + seed % 6), below(4), below(3)}, below(3)};
        };
        VersionIndex index;
        std::vector<Added> all;
        for (int round = 0; round < 300; ++round) {
            all.push_back(any());
            index.add(all.back().id, all.back().moment, all.back().rank);
            if (below(40) == 0) {
                all.resize(all.size() - below(std::min<std::size_t>(all.size(), 20)));
                index.truncate(static_cast<Entry>(all.size()));
            }
            compare_with_model(index, all, any(), index.size());
            compare_with_model(index, all, any(), below(all.size() + 1));
        }
    }
}

} // namespace
} // namespace cairn::common
