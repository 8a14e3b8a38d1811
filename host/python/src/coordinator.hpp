// Schedules, and the native half of cairn.Coordinator.
#pragma once

#include "values.hpp"

#include <cairn/bmi.hpp>
#include <cairn/coordinator.hpp>

#include <cstring>

namespace cairn::python {

/// A Python model in the shape of a C++ one. `_bmi.py` knows how its arrays are typed.
class BmiModel {
public:
    explicit BmiModel(py::object adapter) : adapter_(std::move(adapter)) {}

    std::string GetVarUnits(const char* name) const {
        return call_back([&]() -> std::string { return py::str(adapter_.attr("units")(name)); });
    }

    void GetValue(const char* name, void* value) {
        call_back([&] { adapter_.attr("get")(name, lend(name, value)); });
        if (is(name, "_size")) std::memcpy(&state_size_, value, sizeof state_size_);
    }

    void SetValue(const char* name, void* value) {
        if (is(name, "_size")) std::memcpy(&state_size_, value, sizeof state_size_);
        call_back([&] { adapter_.attr("set")(name, lend(name, value)); });
    }

private:
    static bool is(std::string_view name, std::string_view ending) { return name.ends_with(ending); }

    py::memoryview lend(const char* name, void* value) const {
        return py::memoryview::from_memory(value, is(name, "_state") ? state_size_ : std::int64_t{sizeof state_size_});
    }

    py::object adapter_;
    std::int64_t state_size_ = 0;
};

/// What a caller may set over the config. None leaves each as it is.
struct Overrides {
    explicit Overrides(const py::dict& given) {
        const auto with = [&](const char* key, const auto& use) {
            if (const py::object value = given[key]; !value.is_none()) use(value);
        };
        with("schedule", [&](py::handle value) { schedule = value.cast<CheckpointSchedule>(); });
        with("durability", [&](py::handle value) { durability = to_durability(value); });
        with("keep", [&](py::handle value) {
            const auto count = [&](const char* rule) { return value.attr(rule).cast<std::uint64_t>(); };
            keep = {count("last"), count("hourly"), count("daily"), count("monthly")};
        });
        with("restore_step", [&](py::handle value) { at = {RestoreOptions::At::step, to_integer(value)}; });
        with("restore_time", [&](py::handle value) { at = {RestoreOptions::At::time, to_time(value)}; });
        with("start_fresh", [&](py::handle value) { start_fresh = value.cast<bool>(); });
    }

    void operator()(Config& config) const {
        if (schedule) config.save.schedule = *schedule;
        if (durability) config.save.durability = *durability;
        if (keep) config.save.keep = keep;
        if (at) std::tie(config.restore.at, config.restore.value) = *at;
        if (start_fresh) config.restore.start_fresh = *start_fresh;
    }

    std::optional<CheckpointSchedule> schedule;
    std::optional<Durability> durability;
    std::optional<RetentionPolicy> keep;
    std::optional<std::pair<RestoreOptions::At, std::int64_t>> at;
    std::optional<bool> start_fresh;
};

class PyCoordinator {
public:
    PyCoordinator(const std::string& store, int rank, int size, const py::object& maximum, const py::dict& overrides)
        : PyCoordinator(open(store, to_ranks(rank, size, maximum), Overrides(overrides))) {}

    void add_memory(py::handle id, py::handle array) {
        add(id, [&] {
            const auto memory = share<Memory>(array, Memory::Use::fill);
            return keeping(memory, state_of(memory->bytes()));
        });
    }

    void add_functions(py::handle id, const py::function& save, const py::function& restore) {
        const auto capture = [function = share<py::object>(save)](std::vector<char>& scratch) {
            call_back([&] {
                const Memory state((*function)(), Memory::Use::read);
                scratch.assign(state.bytes().begin(), state.bytes().end());
            });
            return std::span<const char>(scratch);
        };
        const auto hand_over = [function = share<py::object>(restore)](std::span<const char> state) {
            call_back([&] { (*function)(from_payload(state)); });
        };
        add(id, [&] { return Participant{capture, hand_over}; });
    }

    void add_bmi(py::handle id, const py::object& adapter) {
        add(id, [&] {
            const auto model = share<BmiModel>(adapter);
            return keeping(model, call_library([&] { return bmi_participant(*model); }));
        });
    }

    py::tuple restore(py::handle step, py::handle time) {
        const Position start{to_integer(step), to_time(time)};
        const auto coordinator = coordinator_.turn();
        const Resumed at = call_library([&] { return coordinator->restore(start); });
        return py::make_tuple(at.step, at.time, at.fresh, at.epoch, at.ranks);
    }

    py::tuple step(py::handle step, py::handle time) {
        const Position now{to_integer(step), to_time(time)};
        const auto coordinator = coordinator_.turn();
        const StepOutcome outcome = call_library([&] { return coordinator->step(now.step, now.time); });
        return py::make_tuple(outcome.saved, outcome.requested);
    }

    void save(py::handle step, py::handle time) {
        const Position now{to_integer(step), to_time(time)};
        const auto coordinator = coordinator_.turn();
        call_library([&] { return coordinator->save(now.step, now.time); });
    }

    void finish() {
        const auto coordinator = coordinator_.turn();
        call_library([&] { return coordinator->finish(); });
    }

    /// Takes no turn: a signal's handler or another thread may call it in the middle of a save.
    bool request_save() { return takes_requests_ && takes_requests_->request_save(); }

    void close() {
        if (coordinator_.closed()) return;
        const auto turn = coordinator_.turn();
        takes_requests_ = nullptr;
        std::unique_ptr<SnapshotCoordinator> ending = turn.release();
        call_library([&] { ending.reset(); });
    }

private:
    explicit PyCoordinator(std::unique_ptr<SnapshotCoordinator> opened)
        : takes_requests_(opened.get()), coordinator_(std::move(opened), "Coordinator") {}

    static Ranks to_ranks(int rank, int size, const py::object& maximum) {
        if (maximum.is_none()) return {rank, size};
        return {rank, size, [function = share<py::object>(maximum)](std::int64_t value) {
                    return call_back([&] { return to_integer((*function)(value)); });
                }};
    }

    static std::unique_ptr<SnapshotCoordinator> open(const std::string& store, const Ranks& ranks,
                                                     const Overrides& overrides) {
        return call_library([&] { return open_coordinator(store, ranks, overrides); });
    }

    /// `participant`, which keeps alive what it points at.
    static Participant keeping(std::shared_ptr<void> owner, Participant participant) {
        participant.save = [owner = std::move(owner), save = std::move(participant.save)](std::vector<char>& scratch) {
            return save(scratch);
        };
        return participant;
    }

    template <class Make> void add(py::handle given, const Make& make) {
        const std::string id(Id(given).bytes());
        Participant participant = make();
        const auto coordinator = coordinator_.turn();
        call_library([&] { return coordinator->add(id, std::move(participant)); });
    }

    SnapshotCoordinator* takes_requests_;
    Exclusive<SnapshotCoordinator> coordinator_;
};

inline void define_schedules(py::module_& module) {
    using Schedule = CheckpointSchedule;
    const auto checked = [](const auto& rule) { return call_library([&] { return Schedule(rule); }); };
    py::class_<Schedule>(module, "Schedule", "When to save. `a | b` is due when either is, and `a & b` when both are.")
        .def("__or__",
             [](const Schedule& one, const Schedule& other) {
                 return Schedule::any_of({one, other});
             })
        .def("__and__", [](const Schedule& one, const Schedule& other) {
            return Schedule::all_of({one, other});
        });
    module.def("every_steps", [=](std::int64_t steps) { return checked(EveryN{steps}); });
    module.def("every_seconds", [=](std::int64_t count) { return checked(Calendar{std::chrono::seconds(count)}); });
    module.def("wall_clock", [=](std::int64_t count) { return checked(WallClock{std::chrono::milliseconds(count)}); });
    module.def("monthly", [] { return Schedule(Calendar::monthly()); });
    module.def("end_of_run", [] { return Schedule(EndOfRun{}); });
    module.def("manual", [] { return Schedule(Manual{}); });
}

inline void define_coordinator(py::module_& module) {
    py::class_<PyCoordinator>(module, "Coordinator")
        .def(py::init<const std::string&, int, int, const py::object&, const py::dict&>())
        .def("add_memory", &PyCoordinator::add_memory)
        .def("add_functions", &PyCoordinator::add_functions)
        .def("add_bmi", &PyCoordinator::add_bmi)
        .def("restore", &PyCoordinator::restore)
        .def("step", &PyCoordinator::step)
        .def("save", &PyCoordinator::save)
        .def("finish", &PyCoordinator::finish)
        .def("request_save", &PyCoordinator::request_save)
        .def("close", &PyCoordinator::close);
}

} // namespace cairn::python
