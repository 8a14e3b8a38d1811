#include "support/fuzz.hpp"

#include <cairn/snapshot/manifest.hpp>

namespace cairn::fuzz {

std::vector<std::string> seeds() {
    std::string roster;
    for (const char* id : {"cat-1", "", "cat-22"}) manifest::add_to_roster(roster, id);
    return {manifest::encode({}), manifest::encode({2, 400, 831'000, ~std::uint64_t{0}}), roster};
}

void try_input(std::string_view input) {
    if (const auto read = manifest::decode(input)) {
        must_hold(read->rank >= 0 && read->rank < read->ranks && read->ranks <= max_ranks, "a rank is out of range");
        must_hold(manifest::decode(manifest::encode(*read)).value() == *read, "a manifest does not read back");
    }
    if (const auto ids = manifest::decode_roster(input)) {
        std::string again;
        for (const std::string_view id : *ids) manifest::add_to_roster(again, id);
        must_hold(again == input, "a roster does not read back");
    }
}

} // namespace cairn::fuzz
