// list and refresh.
#include "checks/groups.hpp"

#include <algorithm>

namespace cairn::conformance {
namespace {

/// Three ids, each with steps out of order and one of them run again.
Records history() {
    Records records;
    for (const auto& [step, epoch] : {std::pair{2, 10}, {-1, 10}, {3, 10}, {1, 10}, {2, 20}, {2, 5}}) {
        for (const char* id : {"a", "ab", ""}) {
            records.push_back(version(id, step, 100LL * step, epoch, std::to_string(records.size())));
        }
    }
    return records;
}

/// The history in several events, the first two finalized.
Backend open_with_history(const Trial& trial) {
    Backend backend = trial.open();
    const Records records = history();
    for (auto start = records.begin(); start != records.end(); start += 6) {
        must(backend->finalize());
        save(backend, {start, start + 6});
    }
    return backend;
}

void expect_filters_work(const Trial& trial, const std::vector<Filter>& filters) {
    const Backend backend = open_with_history(trial);
    for (const Filter& filter : filters) {
        Records wanted = history();
        std::erase_if(wanted, [&](const Record& record) { return !filter.passes(record); });
        expect_records(listed(backend, filter), wanted);
    }
}

void list_all(const Trial& trial) {
    const auto in_any_order = [](Records records) {
        std::ranges::sort(records, {}, &Record::payload);
        return records;
    };
    expect_records(in_any_order(listed(open_with_history(trial))), in_any_order(history()));
}

void list_once(const Trial& trial) {
    const Backend backend = trial.open_with({version("a", 1, 1, 1, "first"), version("a", 1, 1, 1, "second")});
    must(backend->finalize());
    const Records later{version("a", 1, 2, 1, "other"), version("a", 1, 1, 1, "last")};
    save(backend, later);
    expect_records(listed(backend), later);
}

void list_sizes(const Trial& trial) {
    const Record written = state("a", 1, 5000);
    std::vector<std::uint64_t> sizes;
    must(trial.open_with({written})->list({}, Payloads::skip, [&](const StoredRecord& record) {
        sizes.push_back(record.payload_size);
        return true;
    }));
    expect(sizes.size() == 1, "one record", std::to_string(sizes.size()));
    expect(sizes.front() == written.payload.size(), "a payload_size of " + std::to_string(written.payload.size()),
           std::to_string(sizes.front()));
}

void list_stops(const Trial& trial) {
    const Backend backend = open_with_history(trial);
    int visits = 0;
    note("the visitor will stop at the second record");
    must(backend->list({}, Payloads::read, [&](const StoredRecord&) { return ++visits < 2; }));
    expect(visits == 2, "2 visits", std::to_string(visits));
    save(backend, {state("b", 1)}, Durability::strict);
}

void list_absent(const Trial& trial) {
    expect_error(trial.open()->list({}, Payloads::skip, {}), Kind::IOError);
}

/// Opens the store, runs `before`, lets another process run `change`, refreshes, and runs `after`.
void across_refresh(const Trial& trial, void (*before)(const Backend&), void (*change)(const Backend&),
                    void (*after)(const Backend&)) {
    const Signal go;
    Process other([&] {
        go.await();
        const Backend backend = trial.open();
        change(backend);
        must(backend->finalize());
    });
    const Backend backend = trial.open(Access::read_only);
    before(backend);
    note("in another process:");
    go.raise();
    other.join();
    must(backend->refresh());
    after(backend);
}

void refresh_commits(const Trial& trial) {
    in_new_process([&] { trial.fill({state("a", 1)}); });
    across_refresh(
        trial, [](const Backend& backend) { expect_record(latest(backend, "a"), state("a", 1)); },
        [](const Backend& backend) { save(backend, {state("a", 2)}); },
        [](const Backend& backend) { expect_record(latest(backend, "a"), state("a", 2)); });
}

void refresh_new_store(const Trial& trial) {
    across_refresh(
        trial, [](const Backend& backend) { static_cast<void>(latest(backend, "a")); },
        [](const Backend& backend) { save(backend, {state("a", 1)}); },
        [](const Backend& backend) { expect_record(latest(backend, "a"), state("a", 1)); });
}

void refresh_erasures(const Trial& trial) {
    in_new_process([&] { trial.fill({state("a", 1), state("a", 2)}); });
    across_refresh(
        trial, [](const Backend& backend) { expect_record(latest(backend, "a"), state("a", 2)); },
        [](const Backend& backend) { erase(backend, {{.first_step = 2}}); },
        [](const Backend& backend) { expect_record(latest(backend, "a"), state("a", 1)); });
}

} // namespace

Groups listing_checks() {
    const Needs lists = with(Extension::list);
    const Needs refreshes = with(Extension::refresh, persistent);
    return {
        {"list",
         "The list extension",
         {{"every-version", "list visits every version, outranked or not, with its payload.", lists, list_all},
          {"write-order", "The versions of one id come in the order in which they were written.", lists,
           [](const Trial& trial) { expect_filters_work(trial, {{}}); }},
          {"once", "A version written twice is visited once, as and where it was last written.", lists, list_once},
          {"by-id", "A filter's id is matched exactly, and no match is no error.", lists,
           [](const Trial& trial) {
               expect_filters_work(trial, {{.id = "a"}, {.id = ""}, {.id = "b"}});
           }},
          {"by-steps", "A filter's steps include both ends.", lists,
           [](const Trial& trial) {
               expect_filters_work(trial, {{.first_step = 1, .last_step = 2}, {.last_step = -1}, {.first_step = 4}});
           }},
          {"by-epoch", "A filter's epoch is matched exactly, alone or with an id and a step.", lists,
           [](const Trial& trial) {
               expect_filters_work(trial, {{.epoch = 10}, {.epoch = 0}, {"a", 2, 2, 5}});
           }},
          {"without-payloads", "Without payloads, list still gives each payload's size.", lists, list_sizes},
          {"stops", "A visitor can stop the walk, which is no error.", lists, list_stops},
          {"absent-store", "Listing a store that does not exist is IOError.", with(Extension::list, persistent),
           list_absent}}},
        {"refresh",
         "The refresh extension",
         {{"commits", "After refresh, new Readers see what another process committed.", refreshes, refresh_commits},
          {"new-store", "After refresh, a store that was absent can be read.", refreshes, refresh_new_store},
          {"erasures", "After refresh, new Readers miss what another process erased.",
           with(Extension::erase, refreshes), refresh_erasures}}}};
}

} // namespace cairn::conformance
