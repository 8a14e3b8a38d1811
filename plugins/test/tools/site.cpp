#include "site.hpp"

#include <cairn/text.hpp>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <random>

namespace cairn::faults {

namespace {

std::uint64_t setting(const char* name) {
    const char* text = std::getenv(name);
    return text ? std::stoull(text) : 1;
}

/// Whether this runs under plugins/s3/test/with-minio, whose variables lead to its own server on loopback.
bool has_test_server() {
    return std::getenv("CAIRN_TEST_LAUNCHER_PID") != nullptr;
}

} // namespace

std::size_t effort() {
    return setting("CAIRN_FAULT_EFFORT");
}

std::uint64_t seed() {
    return setting("CAIRN_FAULT_SEED");
}

void tally(const std::string& subject, std::size_t count, std::string_view what) {
    std::cout << subject << ": " << count << ' ' << what << std::endl;
    demand(count > 0, "nothing was tried");
}

void demand(bool holds, std::string_view what) {
    if (!holds) throw std::runtime_error(std::string(what));
}

void demand_kind(const BackendError& error, Kind allowed) {
    demand(error.kind == allowed, "the wrong kind of error: " + error.message);
}

std::vector<Subject> subjects(const std::vector<std::string>& plugins) {
    const std::string path = R"("path": "root/run/store")";
    // Small segments, so that a short run seals some between events.
    const std::string file = path + R"(, "segment_size": "6KiB")";
    std::vector<Subject> all{
        {"file", file},
        {"file.zstd", file + R"(, "compression": "zstd")"},
        {"file.lz4", file + R"(, "compression": "lz4")"},
        {"hdf5", path},
        {"ngsr", R"("path": "root/run/store/all.ngsr")"},
        {"tiledb", path},
        // It drains only while a caller waits, so that all its calls fall inside an Exposure.
        {"tiered",
         R"("path": "spool", "drain_delay": "1h", "durable": {"plugin": "file", "options": {)" + file + "}}"}};
    if (has_test_server()) all.push_back({"s3", R"("path": "s3://cairn/{{scratch}}")"});
    const char* only = std::getenv("CAIRN_FAULT_SUBJECT");
    const auto built = list_plugins().value();
    std::erase_if(all, [&](const Subject& subject) {
        return std::ranges::count(plugins, subject.plugin()) == 0 || !built.contains(subject.plugin()) ||
               (only && subject.name != only);
    });
    return all;
}

Site::Site(const Subject& subject) : subject_(subject) {
    // Before a plugin loads the AWS SDK, which would otherwise ask the cloud's metadata service for a region.
    ::setenv("AWS_EC2_METADATA_DISABLED", "true", 1);
    if (!has_test_server()) ::setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:9", 1);
    std::filesystem::create_directory(root());
    set_log([](std::string_view) {}); // Thousands of failures are meant to happen.
    test::write_file(folder_ / "config.json",
                     R"({"backend": {"plugin": ")" + subject.plugin() + R"(", "options": {)" + subject.options + "}}}");
    config_ = load_config(folder_ / "config.json", {.scratch = folder_.path().filename().string()}).value().backend;
}

Record made_record(const std::string& id, std::int64_t step, std::size_t size) {
    std::minstd_rand noise(static_cast<std::uint32_t>(std::accumulate(id.begin(), id.end(), step * 7919)));
    std::vector<char> payload(size, 's');
    std::generate_n(payload.begin(), size / 2, [&] { return static_cast<char>(noise() >> 8U); });
    return {id, step, step * 3600, std::move(payload), 1000};
}

const std::string& damage_payload(Image& image, const Record& record) {
    for (auto& [name, bytes] : image) {
        const std::size_t offset = bytes.find(&record.payload.at(record.payload.size() / 4), 0, 16);
        if (offset == std::string::npos) continue;
        bytes[offset] ^= 1;
        return bytes;
    }
    throw std::runtime_error("the payload to damage is in no file");
}

Result<void> save(RecordBackend& backend, const std::vector<Record>& records, Durability durability) {
    return backend.with_writer({}, durability, [&](Writer& writer) -> Result<void> {
        for (const Record& record : records) {
            if (auto written = writer.write(record); !written) return written;
        }
        return {};
    });
}

} // namespace cairn::faults
