#include "run.hpp"

namespace cairn::faults {

namespace {

constexpr std::size_t small_payload = 300;
constexpr std::size_t large_payload = 200'000;

const std::vector<Record>& add_event(Ledger& ledger, std::int64_t step, std::size_t size, Fate fate) {
    const std::vector records{made_record("a", step, size), made_record("b", step, size * 3),
                              made_record("c", step, 0)};
    return *(ledger.events[step] = {std::make_shared<const std::vector<Record>>(records), fate}).records;
}

Script upkeep_script(const Site& site) {
    Script script{Script::Plot::upkeep, small_payload};
    const Backend backend = site.open().value();
    const auto add = [&](std::int64_t step, Durability durability) {
        save(*backend, add_event(script.ledger, step, small_payload, Fate::durable), durability).value();
    };
    const Record hurt = made_record("hurt", 1, 2000);
    add(1, Durability::relaxed);
    save(*backend, {hurt}, Durability::relaxed).value();
    add(2, Durability::relaxed);
    backend->finalize().value();
    add(3, Durability::relaxed);
    backend->finalize().value();
    add(4, Durability::strict);
    add(5, Durability::strict);
    script.start = take_image(site.root()); // As a kill would leave it.

    script.ledger.damaged_file = damage_payload(script.start, hurt);
    script.ledger.damage_may_show = true;
    return script;
}

} // namespace

std::string Script::name() const {
    if (plot != Plot::first_run) return plot == Plot::upkeep ? "upkeep" : "chatter";
    return is_large() ? "large events" : "small events";
}

bool Script::is_large() const {
    return payload_size == large_payload;
}

std::vector<Script> scripts_for(const Site& site) {
    std::vector<Script> scripts{
        {Script::Plot::first_run, small_payload}, {Script::Plot::first_run, large_payload}, {Script::Plot::chatter, 4}};
    if (site.has(Capability::checksummed)) scripts.push_back(upkeep_script(site));
    return scripts;
}

Run::Run(const Site& site, const Script& script) : site_(site), script_(script), ledger_(script.ledger) {
    lay_image(site.root(), script.start);
}

template <class Body> auto Run::exposed(const Body& body) {
    if (between_) between_();
    const Exposure exposure(*saboteur_);
    return body();
}

template <class AnyResult> bool Run::succeeded(const AnyResult& result) {
    if (result) return true;
    demand_kind(result.error(), Kind::IOError);
    errors_.push_back(result.error().message);
    return false;
}

/// Tries twice, as an operator would. The second success has to be as good as a first.
template <class Body> bool Run::maintain(const Body& body) {
    for (int attempt = 0; attempt < 2; ++attempt) {
        if (const auto report = exposed(body); succeeded(report)) return report->files_skipped == 0;
    }
    return false;
}

void Run::play(const Saboteur& saboteur, const std::function<void()>& between) {
    saboteur_ = &saboteur;
    between_ = between;
    auto opened = exposed([&] { return site_.open(); });
    backend_ = succeeded(opened) ? std::move(*opened) : site_.open().value();
    if (script_.plot == Script::Plot::first_run) first_run();
    else if (script_.plot == Script::Plot::chatter) chatter();
    else upkeep();
    finalize();
    exposed([&] { backend_.reset(); });
}

void Run::first_run() {
    commit(1, Durability::relaxed);
    commit(2, Durability::strict);
    commit(3, Durability::relaxed);
    read();
    discard(4);
    if (!script_.is_large()) {
        commit(5, Durability::relaxed);
        commit_around_finalize(6);
        commit(7, Durability::strict);
        commit(8, Durability::relaxed);
    } else {
        commit_around_finalize(5);
    }
    finalize();
    erase(2, 3);
    if (backend_->supports(Extension::compact)) compact();
    commit(9, Durability::strict);
    read();
}

void Run::chatter() {
    for (std::int64_t step = 1; step <= 20; ++step) commit(step, Durability::relaxed);
    commit(21, Durability::strict);
    discard(22);
    commit(23, Durability::relaxed);
    read();
}

void Run::upkeep() {
    const DamageVisitor ignore;
    if (!maintain([&] { return backend_->repair(Writers::stopped, RepairMode::apply, ignore); })) return;
    ledger_.damage_may_show = false;
    erase(2, 4);
    compact();
    commit(6, Durability::strict);
    read();
}

const std::vector<Record>& Run::begin(std::int64_t step, Fate fate) {
    return add_event(ledger_, step, script_.payload_size, fate);
}

void Run::note_commit(std::int64_t step, Durability durability) {
    ledger_.events.at(step).fate = site_.has(Capability::relaxed_survives_kill) ? Fate::committed : Fate::possible;
    unsettled_.push_back(step);
    if (durability == Durability::strict) settle(Fate::durable);
}

void Run::settle(Fate fate) {
    for (const std::int64_t step : std::exchange(unsettled_, {})) ledger_.events.at(step).fate = fate;
}

void Run::commit(std::int64_t step, Durability durability) {
    const std::vector<Record>& records = begin(step, Fate::possible);
    if (succeeded(exposed([&] { return save(*backend_, records, durability); }))) note_commit(step, durability);
}

void Run::commit_around_finalize(std::int64_t step) {
    const std::vector<Record>& records = begin(step, Fate::possible);
    auto writer = exposed([&] { return backend_->writer({}, Durability::relaxed); });
    if (!succeeded(writer)) return;
    for (const Record& record : records) {
        succeeded(exposed([&] { return (*writer)->write(record); }));
        if (record.id == "b") finalize();
    }
    if (succeeded(exposed([&] { return (*writer)->commit(); }))) note_commit(step, Durability::relaxed);
}

void Run::discard(std::int64_t step) {
    const std::vector<Record>& records = begin(step, site_.has(Capability::atomic) ? Fate::absent : Fate::possible);
    auto writer = exposed([&] { return backend_->writer({}, Durability::relaxed); });
    if (!succeeded(writer)) return;
    for (const Record& record : records) succeeded(exposed([&] { return (*writer)->write(record); }));
    exposed([&] { (*writer)->discard(); });
}

void Run::finalize() {
    const auto result = exposed([&] { return backend_->finalize(); });
    settle(result ? Fate::durable : Fate::possible);
    if (!result) errors_.emplace_back(result.error().empty() ? "" : result.error().front().message);
}

void Run::erase(std::int64_t first, std::int64_t last) {
    const Filter filter{.first_step = first, .last_step = last};
    std::vector<Fate*> were_durable;
    for (auto& [step, event] : ledger_.events) {
        if (step < first || step > last) continue;
        if (std::exchange(event.fate, Fate::possible) == Fate::durable) were_durable.push_back(&event.fate);
    }
    if (!maintain([&] { return backend_->erase({&filter, 1}, Writers::stopped); })) return;
    for (Fate* fate : were_durable) *fate = Fate::absent;
}

void Run::compact() {
    maintain([&] { return backend_->compact(Writers::stopped); });
}

void Run::read() {
    const auto reader = exposed([&] { return backend_->reader(); });
    if (!succeeded(reader)) return;
    for (const auto& [step, event] : ledger_.events) {
        if (event.fate < Fate::committed) continue;
        const Record& wanted = event.records->at(1);
        const auto found = exposed([&] { return (*reader)->find_at_step(wanted.id, wanted.time_step); });
        if (succeeded(found)) demand(*found == wanted, "a lookup at a step gave the wrong record");
        const auto latest = exposed([&] { return (*reader)->find_latest(wanted.id); });
        if (succeeded(latest)) demand(latest->time_step >= step, "find_latest gave an older record");
    }
}

} // namespace cairn::faults
