// The C API's snapshots.
#include "../src/bmi.h"
#include "status.hpp"

#include <cairn/bmi.hpp>
#include <cairn/coordinator.hpp>

using namespace cairn;
using namespace cairn::c;

struct cairn_coordinator {
    std::unique_ptr<SnapshotCoordinator> run;
};

namespace {

SnapshotCoordinator& run_of(cairn_coordinator* coordinator) {
    return *given(coordinator, "the coordinator").run;
}

Ranks from_c(const cairn_ranks& ranks) {
    if (!ranks.maximum) return {ranks.rank, ranks.size};
    return {ranks.rank, ranks.size, [ranks](std::int64_t value) { return ranks.maximum(ranks.context, value); }};
}

void require_success(int status) {
    if (status != 0) fail(io_error("its function returned " + std::to_string(status)));
}

Participant from_c(const cairn_participant& participant) {
    if (!participant.save || !participant.restore) refuse_null("a function of the participant");
    return {[participant](std::vector<char>& /*scratch*/) {
                cairn_bytes state{};
                require_success(participant.save(participant.context, &state));
                return bytes_at<const char>(state.data, state.size);
            },
            [participant](std::span<const char> state) {
                require_success(participant.restore(participant.context, {state.data(), state.size()}));
            }};
}

template <class Make> cairn_status add_made(cairn_coordinator* coordinator, cairn_bytes id, const Make& make) noexcept {
    return status_of([&]() -> Result<void> {
        // One that could not be made is added as empty, so that the coordinator refuses it and remembers.
        const Result<Participant> participant = guarded(make);
        Result<void> added = run_of(coordinator).add(std::string(abi::from_c(id)), participant.value_or(Participant{}));
        if (!participant) return Failure(participant.error());
        return added;
    });
}

} // namespace

cairn_status cairn_open_coordinator(const char* name, const cairn_ranks* ranks, cairn_coordinator** coordinator) {
    return open_into(coordinator, [&] {
        const std::string_view store = &given(name, "the store's name");
        return new cairn_coordinator{open_coordinator(store, ranks ? from_c(*ranks) : Ranks{}).value()};
    });
}

cairn_status cairn_add_memory(cairn_coordinator* coordinator, cairn_bytes id, void* memory, size_t size) {
    return add_made(coordinator, id, [&] { return state_of(bytes_at<char>(memory, size)); });
}

cairn_status cairn_add(cairn_coordinator* coordinator, cairn_bytes id, cairn_participant participant) {
    return add_made(coordinator, id, [&] { return from_c(participant); });
}

cairn_status cairn_add_bmi(cairn_coordinator* coordinator, cairn_bytes id, void* model) {
    return add_made(coordinator, id, [&] { return bmi_participant(given(static_cast<Bmi*>(model), "the model")); });
}

cairn_status cairn_restore(cairn_coordinator* coordinator, int64_t step, int64_t time, cairn_resumed* resumed) {
    return status_of([&] {
        const Resumed at = run_of(coordinator).restore({step, time}).value();
        given(resumed, "the result") = {at.step, at.time, at.epoch, at.ranks, at.fresh ? 1 : 0};
    });
}

cairn_status cairn_step(cairn_coordinator* coordinator, int64_t step, int64_t time, cairn_outcome* outcome) {
    return status_of([&] {
        const StepOutcome done = run_of(coordinator).step(step, time).value();
        if (outcome) *outcome = {done.saved ? 1 : 0, done.requested ? 1 : 0};
    });
}

cairn_status cairn_save(cairn_coordinator* coordinator, int64_t step, int64_t time) {
    return status_of([&] { return run_of(coordinator).save(step, time); });
}

int32_t cairn_request_save(cairn_coordinator* coordinator) {
    return coordinator && coordinator->run->request_save() ? 1 : 0;
}

cairn_status cairn_finish(cairn_coordinator* coordinator) {
    return status_of([&] { return run_of(coordinator).finish(); });
}

void cairn_close_coordinator(cairn_coordinator* coordinator) {
    delete coordinator;
}
