// A seeded random run, compared with a model that is too simple to be wrong.
#include "checks/groups.hpp"

#include <algorithm>
#include <random>
#include <tuple>

namespace cairn::conformance {
namespace {

struct Step {
    enum class Action { commit, strict_commit, discard, find, finalize, reopen, list, erase, compact };

    Action action;
    Records records; ///< The event. Other actions take their arguments from the first.
    unsigned variant;

    Query query() const { return queries_for(records.front())[variant % 3]; }

    Filter filter() const {
        const Record& record = records.front();
        Filter chosen;
        if ((variant & 1U) != 0) chosen.id = record.id;
        if ((variant & 2U) != 0) chosen.first_step = chosen.last_step = record.time_step;
        if ((variant & 4U) != 0) chosen.epoch = record.checkpoint_epoch;
        return chosen;
    }

    std::string describe() const {
        std::string event;
        for (const Record& record : records) event += "write " + show(RecordView(record)) + ", ";
        switch (action) {
        case Action::commit: return event + "commit relaxed";
        case Action::strict_commit: return event + "commit strict";
        case Action::discard: return event + "discard";
        case Action::find: return show(query());
        case Action::finalize: return "finalize";
        case Action::reopen: return "release the backend, and open it again";
        case Action::list: return "list " + show(filter());
        case Action::erase: return "finalize, erase " + show(filter());
        case Action::compact: return "finalize, compact";
        }
        return {};
    }
};

using Action = Step::Action;
using Steps = std::vector<Step>;

/// Every version, in write order. It shares no logic with the SDK's choice of a winner, which is under test.
class Model {
public:
    void add(const Record& record) {
        const auto key = [](const Record& of) {
            return std::tie(of.id, of.time_step, of.simulation_timestamp, of.checkpoint_epoch);
        };
        std::erase_if(records_, [&](const Record& old) { return key(old) == key(record); });
        records_.push_back(record);
    }

    void erase(const Filter& filter) {
        std::erase_if(records_, [&](const Record& record) { return filter.passes(record); });
    }

    Records list(const Filter& filter) const {
        Records found = records_;
        std::erase_if(found, [&](const Record& record) { return !filter.passes(record); });
        return found;
    }

    /// The candidates, best last.
    Records rank(const Query& query) const {
        Records found = list({.id = query.id});
        std::ranges::stable_sort(found, {}, &Record::checkpoint_epoch);
        if (query.kind == Query::Kind::latest) {
            std::ranges::stable_sort(found, {}, &Record::time_step);
        } else {
            const auto field = query.kind == Query::Kind::at_step ? &Record::time_step : &Record::simulation_timestamp;
            std::erase_if(found, [&](const Record& record) { return record.*field != query.value; });
        }
        return found;
    }

private:
    Records records_;
};

Steps generate(const Trial& trial) {
    std::vector<Action> actions{Action::strict_commit, Action::discard, Action::finalize};
    actions.insert(actions.end(), 7, Action::commit);
    actions.insert(actions.end(), 14, Action::find);
    if (trial.has(Capability::persistent)) actions.push_back(Action::reopen);
    if (trial.has(Extension::list)) actions.insert(actions.end(), 2, Action::list);
    if (trial.has(Extension::erase)) actions.push_back(Action::erase);
    if (trial.has(Extension::compact)) actions.push_back(Action::compact);

    // Few values, so that records often tie.
    std::mt19937_64 random(trial.seed());
    const auto below = [&](std::size_t limit) { return static_cast<std::int64_t>(random() % limit); };
    Steps steps;
    int written = 0;
    while (steps.size() < 400) {
        Step step{actions[below(actions.size())], Records(1 + below(3)), static_cast<unsigned>(below(24))};
        for (Record& record : step.records) {
            record.id = std::string(1, static_cast<char>('a' + below(3)));
            record.time_step = below(5) - 1;
            record.simulation_timestamp = 100 * below(3);
            record.checkpoint_epoch = 1 + below(3);
            const std::string payload = "#" + std::to_string(++written);
            record.payload.assign(payload.begin(), payload.end());
        }
        steps.push_back(std::move(step));
    }
    return steps;
}

void play(const Trial& trial, const Steps& steps, const Signal& started) {
    Model model;
    Backend backend = trial.open_with({});
    for (const Step& step : steps) {
        started.raise();
        switch (step.action) {
        case Action::commit:
        case Action::strict_commit:
            save(backend, step.records, step.action == Action::commit ? Durability::relaxed : Durability::strict);
            for (const Record& record : step.records) model.add(record);
            break;
        case Action::discard: begin(backend, step.records)->discard(); break;
        case Action::find:
            if (const Records ranked = model.rank(step.query()); ranked.empty()) {
                expect_error(find(backend, step.query()), Kind::NotFound);
            } else {
                expect_record(find(backend, step.query()), ranked.back());
            }
            break;
        case Action::finalize: must(backend->finalize()); break;
        case Action::reopen:
            backend.reset();
            backend = trial.open();
            break;
        case Action::list: expect_records(listed(backend, step.filter()), model.list(step.filter())); break;
        case Action::erase:
            must(backend->finalize());
            erase(backend, {step.filter()});
            model.erase(step.filter());
            break;
        case Action::compact:
            must(backend->finalize());
            must(backend->compact(Writers::stopped));
            break;
        }
    }
}

/// The shortest failing run found so far. Each try has a store and a process of its own.
class Shrinker {
public:
    explicit Shrinker(const Trial& trial) : trial_(trial), reserve_(trial.time_left() / 2) {}

    /// Plays `steps`, and keeps as much of them as it took to fail.
    bool fails(Steps steps) {
        ++tries_;
        const Trial store = trial_.another();
        const Signal started;
        Process([&] { play(store, steps, started); }).wait();
        Verdict verdict = take_verdict();
        if (verdict.status != Status::fail) return false;
        steps.erase(steps.begin() + started.count(), steps.end());
        steps_ = std::move(steps);
        verdict_ = std::move(verdict);
        return true;
    }

    Verdict shrink() {
        for (std::ptrdiff_t span = std::ssize(steps_) / 2; span > 1; span /= 2) drop_runs_of(span);
        while (drop_runs_of(1) || drop_a_record()) {
        }
        verdict_.calls = {"with the seed " + std::to_string(trial_.seed()) +
                          ", shortened: open, commit an empty event"};
        for (const Step& step : steps_) verdict_.calls.push_back(step.describe());
        return verdict_;
    }

private:
    bool may_try() const { return tries_ < 400 && trial_.time_left() > reserve_; }

    bool drop_runs_of(std::ptrdiff_t span) {
        bool dropped = false;
        for (std::ptrdiff_t at = 0; at + span <= std::ssize(steps_) && may_try();) {
            Steps shorter = steps_;
            shorter.erase(shorter.begin() + at, shorter.begin() + at + span);
            if (fails(std::move(shorter))) dropped = true;
            else at += span;
        }
        return dropped;
    }

    bool drop_a_record() {
        for (std::size_t at = 0; at < steps_.size(); ++at) {
            const std::ptrdiff_t count = std::ssize(steps_[at].records);
            for (std::ptrdiff_t index = 0; count > 1 && index < count && may_try(); ++index) {
                Steps shorter = steps_;
                shorter[at].records.erase(shorter[at].records.begin() + index);
                if (fails(std::move(shorter))) return true;
            }
        }
        return false;
    }

    const Trial& trial_;
    std::chrono::steady_clock::duration reserve_;
    int tries_ = 0;
    Steps steps_;
    Verdict verdict_;
};

void random_run(const Trial& trial) {
    Shrinker shrinker(trial);
    if (shrinker.fails(generate(trial))) post(shrinker.shrink());
}

} // namespace

Groups model_checks() {
    return {
        {"model",
         "All the rules together",
         {{"random-run", "400 random operations give the same answers as a simple model.", any_backend, random_run}}}};
}

} // namespace cairn::conformance
