// Single moments that the sweeps do not reach.
#include "common/test/no_locks.hpp"
#include "support/process.hpp"
#include "tools/site.hpp"

#include <doctest/doctest.h>
#include <malloc.h>

#include <cstdlib>

namespace cairn::faults {
namespace {

TEST_CASE("edges: a backend in a static object finalizes at exit, after the thread's own objects have gone") {
    for (const Subject& subject : subjects({"file"})) {
        INFO(subject.name);
        const Site site(subject);
        const Record record = made_record("a", 1, 1000);
        test::Child engine([&] {
            ::mallopt(M_PERTURB, 0x5a); // Freed memory is overwritten.
            static const Backend backend = site.open().value();
            save(*backend, {record}, Durability::relaxed).value();
            std::exit(0);
        });
        REQUIRE(engine.wait() == 0);
        const Backend backend = site.open().value();
        CHECK(backend->compact(Writers::may_be_running).value().files_skipped == 0);
        CHECK((backend->reader().value()->find_latest("a").value() == record));
    }
}

TEST_CASE("edges: a process exits while a Reader that has outlived its backend is reading ahead") {
    for (const Subject& subject : subjects({"file"})) {
        INFO(subject.name);
        const Site site(subject);
        std::vector<Record> records;
        for (std::int64_t step = 0; step < 40; ++step) records.push_back(made_record("a", step, 100'000));
        test::Child engine([&] {
            save(*site.open().value(), records, Durability::relaxed).value();
            static const auto reader = site.open().value()->reader().value();
            for (const Record& record : std::span(records).first(10)) {
                demand(reader->find_at_step("a", record.time_step).value() == record, "a wrong record");
            }
            std::exit(0);
        });
        CHECK(engine.wait() == 0);
    }
}

TEST_CASE("edges: file works where lock calls fail") {
    for (const Subject& subject : subjects({"file"})) {
        const Site site(subject);
        for (const int error : test::lock_errors) {
            test::Child engine([&] {
                test::fail_lock_calls(error);
                const Backend backend = site.open().value();
                save(*backend, {made_record("a", error, 100)}, Durability::strict).value();
                backend->compact(Writers::stopped).value();
            });
            CHECK(engine.wait() == 0);
            CHECK(site.open().value()->reader().value()->find_at_step("a", error));
        }
    }
}

TEST_CASE("edges: verify finds damage that came after the backend had read the store") {
    for (const Subject& subject : subjects({"file"})) {
        for (const std::string_view suffix : {".cairn", ".synced"}) {
            INFO(subject.name, " ", suffix);
            const Site site(subject);
            const Backend writer = site.open().value();
            save(*writer, {made_record("a", 1, 100)}, Durability::strict).value();
            if (suffix == ".cairn") writer->finalize().value();
            const Backend backend = site.open(Access::read_only).value();
            backend->verify({}, {}).value();

            for (auto [name, bytes] : take_image(site.root())) {
                if (!name.ends_with(suffix)) continue;
                (suffix == ".cairn" ? bytes.back() : bytes.front()) ^= 1;
                test::write_file(site.root() / name, bytes);
            }
            CHECK_FALSE(backend->verify({}, {}));
        }
    }
}

TEST_CASE("edges: erase during an event removes earlier commits, or says that it left a file") {
    for (const Subject& subject : subjects({"file", "hdf5", "ngsr"})) {
        INFO(subject.name);
        const Site site(subject);
        const Backend backend = site.open().value();
        save(*backend, {made_record("a", 1, 100)}, Durability::relaxed).value();
        const auto writer = backend->writer({}, Durability::strict).value();
        writer->write(made_record("a", 2, 100)).value();
        const Filter first{.last_step = 1};
        const MaintenanceReport report = backend->erase({&first, 1}, Writers::stopped).value();
        writer->commit().value();
        const auto reader = backend->reader().value();
        CHECK(reader->find_at_step("a", 1).has_value() == (report.files_skipped > 0));
        CHECK(reader->find_latest("a").value().time_step == 2);
    }
}

} // namespace
} // namespace cairn::faults
