// Stores that earlier builds wrote, in samples/, have to stay readable. A new version of a format adds a sample.
#include "tools/model.hpp"

#include <doctest/doctest.h>

#include <algorithm>

namespace cairn::faults {
namespace {

std::filesystem::path sample_of(const Subject& subject) {
    return std::filesystem::path(CAIRN_SOURCE_DIR) / "plugins/test/samples/v1" / subject.name;
}

std::filesystem::path store_at(const Site& site) {
    std::filesystem::create_directories(site.root() / "run/store");
    return site.root() / "run/store";
}

std::vector<Record> sample_event(std::int64_t step) {
    return {made_record("plain", step, 100), made_record({"\0/\x7f", 3}, step, 0)};
}

constexpr std::int64_t first_sample_step = -2;
constexpr std::int64_t last_sample_step = 1;
constexpr std::int64_t snapshot_step = 24;

TEST_CASE("write the samples" * doctest::skip()) {
    for (const Subject& subject : subjects({"file", "hdf5", "ngsr", "tiledb"})) {
        const Site site(subject);
        const Backend backend = site.open().value();
        Model(backend, Durability::strict).save(snapshot_step);
        for (std::int64_t step = first_sample_step; step <= last_sample_step; ++step) {
            save(*backend, sample_event(step), step == 0 ? Durability::strict : Durability::relaxed).value();
            // This leaves a merged file, and a last one as a killed writer would.
            if (step == -1 && backend->supports(Extension::compact)) backend->compact(Writers::stopped).value();
        }
        if (!site.has(Capability::relaxed_survives_kill)) backend->finalize().value();
        std::filesystem::create_directories(sample_of(subject));
        lay_image(sample_of(subject), take_image(store_at(site)));
    }
}

TEST_CASE("formats: each sample opens whole") {
    for (const Subject& subject : subjects({"file", "hdf5", "ngsr", "tiledb"})) {
        INFO(subject.name);
        const Site site(subject);
        lay_image(store_at(site), take_image(sample_of(subject)));
        const Backend backend = site.open().value();
        backend->verify({}, {}).value();
        const auto reader = backend->reader().value();
        for (std::int64_t step = first_sample_step; step <= last_sample_step; ++step) {
            for (const Record& record : sample_event(step))
                CHECK((reader->find_at_step(record.id, step).value() == record));
        }
        CHECK(Model(backend, Durability::strict).restore() == snapshot_step);
    }
}

/// The sample, as a later cairn might have marked it.
Image from_the_future(const Subject& subject) {
    Image image = take_image(sample_of(subject));
    if (subject.plugin() == "ngsr") {
        image.at("all.ngsr").at(4) = 2;
    } else {
        image.erase("cairn-store.v1");
        image["cairn-store.v2"] = {};
    }
    return image;
}

TEST_CASE("formats: a store of a later version is refused by name, and left untouched") {
    for (const Subject& subject : subjects({"file", "hdf5", "ngsr", "tiledb"})) {
        INFO(subject.name);
        const Site site(subject);
        const Image future = from_the_future(subject);
        lay_image(store_at(site), future);
        const Backend backend = site.open().value();
        const std::string_view named = subject.plugin() == "ngsr" ? "version: 2" : "version 2";
        const auto refused = [&](const auto& result) {
            REQUIRE_FALSE(result);
            CHECK_MESSAGE(result.error().message.find(named) != std::string::npos, result.error().message);
        };
        const Filter all;
        refused(guarded([&] { return backend->reader().value()->find_latest("plain"); }));
        refused(save(*backend, sample_event(5), Durability::strict));
        refused(backend->verify({}, {}));
        refused(backend->erase({&all, 1}, Writers::stopped));
        if (backend->supports(Extension::repair)) refused(backend->repair(Writers::stopped, RepairMode::apply, {}));
        if (backend->supports(Extension::compact)) refused(backend->compact(Writers::stopped));
        CHECK((take_image(store_at(site)) == future));
    }
}

} // namespace
} // namespace cairn::faults
