#include "model.hpp"

#include <cairn/snapshot/coordinator.hpp>

namespace cairn::faults {

namespace {

std::vector<char> state_at(const std::string& id, std::int64_t step) {
    return made_record(id, step, 400).payload;
}

} // namespace

Model::Model(Backend backend, Durability durability) {
    const SnapshotOptions options{.save = {.durability = durability, .keep = RetentionPolicy{.last = 1}},
                                  .restore = {.start_fresh = true},
                                  .log = [](std::string_view) {}};
    coordinator_ = std::make_unique<SnapshotCoordinator>(std::move(backend), options);
    for (const std::string id : {"cat-1", "cat-2", "cat-3"}) {
        std::vector<char>& state = states_[id];
        Participant participant;
        participant.save = [&state](std::vector<char>&) { return std::span<const char>(state); };
        participant.restore = [&state](std::span<const char> saved) { state.assign(saved.begin(), saved.end()); };
        coordinator_->add(id, std::move(participant)).value();
    }
}

Model::~Model() = default;

std::int64_t Model::restore() {
    const Resumed resumed = coordinator_->restore().value();
    if (resumed.fresh) return 0;
    for (const auto& [id, state] : states_) demand(state == state_at(id, resumed.step), "the wrong state of " + id);
    return resumed.step;
}

void Model::save(std::int64_t step) {
    for (auto& [id, state] : states_) state = state_at(id, step);
    coordinator_->save(step, step * 3600).value();
}

void Model::finish() {
    coordinator_->finish().value();
}

} // namespace cairn::faults
