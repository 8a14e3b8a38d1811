// The life of Writers, and of handles beside their backend.
#include "checks/groups.hpp"

namespace cairn::conformance {
namespace {

/// A Writer with one good record, whose next write has failed.
std::unique_ptr<Writer> spoiled(const Backend& backend) {
    auto writer = begin(backend, {state("lost", 1)});
    expect_error(writer->write(unwritable()), Kind::IOError);
    return writer;
}

Backend open_made(const Trial& trial) {
    return trial.open_with({state("a", 1)});
}

/// What was thrown away is absent, also once a later event has gone to storage.
void expect_discarded(const Backend& backend) {
    expect_lacks(backend, {state("lost", 1)});
    save(backend, {state("b", 1)});
    static_cast<void>(backend->finalize());
    expect_lacks(backend, {state("lost", 1)});
    expect_holds(backend, {state("a", 1), state("b", 1)});
}

void second_refused(const Trial& trial) {
    const Backend backend = trial.open();
    const auto first = begin(backend, {state("a", 1)});
    for (int tries = 0; tries < 2; ++tries) expect_error(try_begin(backend), Kind::IOError);
    must(first->commit());
    expect_holds(backend, {state("a", 1)});
}

void freed_by_commit(const Trial& trial) {
    const Backend backend = trial.open();
    const auto first = begin(backend, {state("a", 1)});
    must(first->commit());
    begin(backend);
}

void freed_by_failed_commit(const Trial& trial) {
    const Backend backend = trial.open();
    const auto first = spoiled(backend);
    expect_error(first->commit(), Kind::IOError);
    begin(backend);
}

void freed_by_release(const Trial& trial) {
    const Backend backend = trial.open();
    begin(backend);
    begin(backend);
}

void freed_once(const Trial& trial) {
    const Backend backend = trial.open();
    auto old = begin(backend, {state("a", 1)});
    must(old->commit());
    const auto successor = begin(backend, {state("b", 1)});
    old->discard();
    old.reset();
    expect_error(try_begin(backend), Kind::IOError);
    must(successor->commit());
    expect_holds(backend, {state("a", 1), state("b", 1)});
}

void commit_is_final(const Trial& trial) {
    const Backend backend = trial.open();
    const auto writer = begin(backend, {state("a", 1)});
    must(writer->commit());
    expect_error(writer->write(state("lost", 1)), Kind::IOError);
    expect_error(writer->commit(), Kind::IOError);
    expect_discarded(backend);
}

void empty_event(const Trial& trial) {
    const Backend backend = trial.open();
    save(backend, {}, Durability::strict);
    save(backend, {});
    must(backend->finalize());
    expect_error(latest(backend, "a"), Kind::NotFound);
}

void failed_write(const Trial& trial) {
    const Backend backend = open_made(trial);
    const auto writer = spoiled(backend);
    expect_error(writer->write(state("lost", 2)), Kind::IOError);
    expect_error(writer->commit(), Kind::IOError);
    expect_discarded(backend);
}

void dropped_is_discarded(const Trial& trial) {
    const Backend backend = open_made(trial);
    // More than a write buffer is likely to hold.
    begin(backend, joined({state("lost", 1)}, states(300, 1, 4000)));
    expect_discarded(backend);
}

void discard(const Trial& trial) {
    const Backend backend = open_made(trial);
    auto writer = begin(backend, {state("lost", 1)});
    writer->discard();
    expect_error(writer->commit(), Kind::IOError);
    begin(backend);
    writer.reset();
    must(backend->finalize());
    expect_discarded(backend);
}

void one_per_record(const Trial& trial) {
    const Backend backend = trial.open();
    const Records records = states(200, 1);
    for (const Record& record : records) save(backend, {record});
    must(backend->finalize());
    for (const Record& record : records) expect_record(find(backend, {record.id}, exact_id(record.id)), record);
}

void reports_dropped(const Trial& trial) {
    const Backend backend = open_made(trial);
    begin(backend, {state("lost", 1)});
    expect(!backend->finalize(), "an error, for the records that were dropped", "success");
}

void reports_once(const Trial& trial) {
    const Backend backend = open_made(trial);
    begin(backend, {state("lost", 1)});
    static_cast<void>(backend->finalize());
    must(backend->finalize());
    save(backend, {state("b", 1)}, Durability::strict);
}

void no_false_alarm(const Trial& trial) {
    const Backend backend = open_made(trial);
    begin(backend);
    must(backend->finalize());
    spoiled(backend);
    must(backend->finalize());
}

void stays_usable(const Trial& trial) {
    const Backend backend = trial.open();
    for (int step = 1; step <= 3; ++step) {
        must(backend->finalize());
        save(backend, {state("a", step)});
    }
    expect_holds(backend, {state("a", 1), state("a", 2), state("a", 3)});
}

void during_event(const Trial& trial) {
    const Backend backend = open_made(trial);
    const auto writer = begin(backend, {state("b", 1)});
    must(backend->finalize());
    must(writer->write(state("c", 1)));
    must(writer->commit());
    expect_holds(backend, {state("a", 1), state("b", 1), state("c", 1)});
}

void reader_outlives(const Trial& trial) {
    const auto reader = must(open_made(trial)->reader());
    expect_record(reader->find_latest("a"), state("a", 1));
    must(reader->close());
}

void writer_outlives(const Trial& trial) {
    auto writer = begin(trial.open(), {state("a", 1)});
    must(writer->write(state("b", 1)));
    must(writer->commit());
    writer.reset();
    if (trial.has(Capability::persistent)) expect_holds(trial.open(), {state("a", 1), state("b", 1)});
}

void release_finalizes(const Trial& trial) {
    until_killed([&](const auto& die) {
        open_made(trial);
        die();
    });
    expect_holds(trial.open(), {state("a", 1)});
}

void separate_stores(const Trial& trial) {
    const Backend first = open_made(trial);
    const auto in_flight = begin(first);
    const Backend second = trial.another().open_with({state("b", 1)});
    must(in_flight->commit());
    expect_lacks(first, {state("b", 1)});
    expect_lacks(second, {state("a", 1)});
}

} // namespace

Groups handle_checks() {
    return {
        {"slot",
         "One Writer in flight",
         {{"second-refused", "A second Writer is IOError, and does the first no harm.", any_backend, second_refused},
          {"freed-by-commit", "commit frees the slot while its Writer still lives.", any_backend, freed_by_commit},
          {"freed-by-failed-commit", "A commit that fails frees the slot too.", any_backend, freed_by_failed_commit},
          {"freed-by-release", "Destroying a Writer frees the slot.", any_backend, freed_by_release},
          {"freed-once", "An old Writer cannot free its successor's slot.", any_backend, freed_once}}},
        {"commit",
         "How an event ends",
         {{"is-final", "After commit, write and commit are IOError.", any_backend, commit_is_final},
          {"empty-event", "An event with no records commits, and leaves a readable store.", any_backend, empty_event},
          {"failed-write", "A failed write fails later writes and the commit, and nothing is stored.", any_backend,
           failed_write},
          {"dropped", "The records of a Writer destroyed without commit are never seen.", any_backend,
           dropped_is_discarded},
          {"discard", "discard ends the event, stores nothing and is no error.", any_backend, discard},
          {"one-per-record", "An engine may open a Writer for each record and a Reader for each id.", any_backend,
           one_per_record}}},
        {"finalize",
         "Deferred errors",
         {{"reports-dropped", "finalize fails after a Writer was dropped with records.", any_backend, reports_dropped},
          {"reports-once", "finalize returns each error once, and strict commits then work.", any_backend,
           reports_once},
          {"no-false-alarm", "A dropped Writer that was empty, or had already failed, is no error.", any_backend,
           no_false_alarm},
          {"stays-usable", "A backend works as before after finalize.", any_backend, stays_usable},
          {"during-event", "finalize leaves an event under way alone.", any_backend, during_event}}},
        {"lifetime",
         "Handles and their backend",
         {{"reader-outlives", "A Reader works after its backend is released.", any_backend, reader_outlives},
          {"writer-outlives", "A Writer works after its backend is released.", any_backend, writer_outlives},
          {"release-finalizes", "Releasing a backend stores its relaxed commits.", persistent, release_finalizes},
          {"separate-stores", "Two backends in one process share neither records nor the slot.", any_backend,
           separate_stores}}}};
}

} // namespace cairn::conformance
