// What a run was promised about each event, and the check that a store keeps those promises.
#pragma once

#include "site.hpp"

namespace cairn::faults {

enum class Fate {
    absent,    ///< Discarded, or erased.
    possible,  ///< Under way, failed, or being erased.
    committed, ///< There unless the power was cut.
    durable,
};

enum class After { running, power_cut };

struct Ledger {
    struct Event {
        std::shared_ptr<const std::vector<Record>> records;
        Fate fate = Fate::possible;
    };

    std::map<std::int64_t, Event> events; ///< One for each step.
    std::string damaged_file = {};        ///< Its bytes, which may never be deleted.
    bool damage_may_show = false;

    /// Throws unless the store at `site` has what was promised and nothing else, answers each lookup to match, and
    /// takes a new commit. It repairs the store first only if `damage_may_show`.
    void check(const Site& site, After after) const;
    std::size_t count(Fate fate) const;
};

/// Lays each image at the site, and checks it against the Ledger of its moment.
void check_power_cuts(const Site& site, const std::vector<std::pair<Image, Ledger>>& cuts);

} // namespace cairn::faults
