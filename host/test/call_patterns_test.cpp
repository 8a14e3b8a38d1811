// The shapes of call that engines use, each against a loaded plugin.
#include "support/files.hpp"
#include "support/results.hpp"

#include <cairn/host.hpp>
#include <cairn/version.hpp>

#include <regex>
#include <set>

namespace cairn::test {
namespace {

static_assert(LIBRARY_VERSION_MAJOR == 0, "an engine can pin the release that it was written for");

struct Model {
    std::string id;
    std::string state;

    Record to_record(std::int64_t step) const { return {id, step, 3600 * step, bytes(state)}; }
};

struct SavedBasin {
    TempFolder folder;
    std::string file = folder / "basin.ngsr";
    std::shared_ptr<RecordBackend> backend = open_backend("ngsr:" + file).value();
    std::chrono::system_clock::time_point epoch = std::chrono::system_clock::now();
    std::vector<Model> models{{"cat-4:soil", "wet"}, {"cat-4.1:snow", "deep"}, {"cat-40:soil", "dry"}};

    SavedBasin() {
        const Result<void> saved = backend->with_writer(epoch, Durability::strict, [&](Writer& writer) {
            for (const Model& model : models) writer.write(model.to_record(1)).value();
        });
        saved.value();
    }

    /// The states that a Reader with this scope finds.
    std::string visible(IdPredicate scope) const {
        const auto reader = backend->reader(std::move(scope));
        std::string states;
        for (const Model& model : models) {
            if (const auto found = reader.value()->find_latest(model.id)) states += text_of(*found) + ' ';
            else CHECK(found.error().kind == BackendError::Kind::NotFound);
        }
        return states;
    }
};

TEST_CASE_FIXTURE(SavedBasin, "scoped wrappers, with value() inside and the result ignored or tested") {
    backend->with_writer(epoch, Durability::relaxed, [&](RecordBackend::Writer& writer) {
        writer.write(Model{"cat-4:soil", "soaked"}.to_record(2)).value();
    });
    std::string restored;
    backend->with_reader(primary_prefix("cat-4"), [&](RecordBackend::Reader& reader) {
        auto record = reader.find_latest("cat-4:soil").value();
        restored = text_of(record);
    });
    CHECK(restored == "soaked");

    const tl::expected<void, BackendError> outside = backend->with_reader(
        primary_prefix("cat-4"), [](Reader& reader) { reader.find_latest("cat-40:soil").value(); });
    check_error(outside, BackendError::Kind::NotFound);
}

TEST_CASE_FIXTURE(SavedBasin, "a Writer and a Reader that are held across calls, and outlive the backend") {
    auto writer = backend->writer(epoch, Durability::strict).value();
    check_error(backend->writer(epoch, Durability::strict), BackendError::Kind::IOError);
    writer->write(models[0].to_record(5)).value();
    writer->commit().value();
    CHECK(backend->writer(epoch, Durability::relaxed).has_value());
    backend->finalize().value();

    auto reader = backend->reader().value();
    backend.reset();
    CHECK(reader->find_at_step("cat-4:soil", 5).value().simulation_timestamp == 5 * 3600);
    CHECK(reader->find_at_simulation_timestamp("cat-4:soil", 3600).value().time_step == 1);
    reader->close().value();
}

TEST_CASE_FIXTURE(SavedBasin, "a switch on the kind of error tells the three cases apart") {
    const auto decide = [](Reader& reader, const char* id) -> std::string {
        auto record = reader.find_latest(id);
        if (!record) {
            switch (record.error().kind) {
            case BackendError::Kind::NotFound: return "start cold";
            case BackendError::Kind::Corrupted: return "call the operator";
            case BackendError::Kind::IOError: return "try again";
            }
        }
        return text_of(record.value());
    };
    const auto early = backend->reader().value();
    CHECK(decide(*early, "cat-40:soil") == "dry");
    CHECK(decide(*early, "cat-5:soil") == "start cold");

    std::filesystem::resize_file(file, std::filesystem::file_size(file) - 1);
    CHECK(decide(*early, "cat-40:soil") == "try again");
    CHECK(decide(*open_backend("ngsr:" + file).value()->reader().value(), "cat-40:soil") == "call the operator");
}

TEST_CASE_FIXTURE(SavedBasin, "stock predicates and their combinations scope a Reader") {
    CHECK(visible({}) == "wet deep dry ");
    CHECK(visible(exact_id("cat-4:soil")) == "wet ");
    CHECK(visible(primary_prefix("cat-4")) == "wet deep ");
    CHECK(visible(contains_segment("soil")) == "wet dry ");
    CHECK(visible(at_position(1, "1")) == "deep ");
    CHECK(visible(starts_with("cat-40")) == "dry ");
    CHECK(visible(all_of({primary_prefix("cat-4"), not_fn(contains_segment("snow"))})) == "wet ");
    CHECK(visible(any_of({exact_id("cat-40:soil"), contains_segment("snow")})) == "deep dry ");
}

TEST_CASE_FIXTURE(SavedBasin, "so do closures over a regex or the engine's own state") {
    const std::regex layered(R"(\.\d+:)");
    CHECK(visible([&](const std::string& id) { return std::regex_search(id, layered); }) == "deep ");

    const std::set<std::string> on_this_rank{"cat-40"};
    CHECK(visible([&on_this_rank](const std::string& id) {
              return on_this_rank.contains(id.substr(0, id.find(':')));
          }) == "dry ");
}

} // namespace
} // namespace cairn::test
