// Every check, by rule.
#pragma once

#include "harness/trial.hpp"

namespace cairn::conformance {

using Groups = std::vector<Group>;

Groups table_checks();
Groups record_checks();
Groups handle_checks();
Groups reader_checks();
Groups store_checks();
Groups durability_checks();
Groups damage_checks();
Groups listing_checks();
Groups maintenance_checks();
Groups model_checks();

/// In the order in which they run: the plainest first.
inline Groups all_groups() {
    Groups all;
    for (const auto part : {record_checks, table_checks, handle_checks, reader_checks, store_checks, durability_checks,
                            damage_checks, listing_checks, maintenance_checks, model_checks}) {
        for (Group& group : part()) all.push_back(std::move(group));
    }
    return all;
}

} // namespace cairn::conformance
