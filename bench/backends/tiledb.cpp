// bench-tiledb: saving through the plugin, beside one bulk write of the same cells to the same kind of array.
#include "workload.hpp"

#include <fmt/core.h>
#include <tiledb/tiledb>

#include <cstdlib>
#include <map>

namespace cairn::bench {
namespace {

/// Every buffer of the write, filled before the clock starts.
struct Cells {
    explicit Cells(const Workload& workload) {
        workload.each([&](const RecordView& record, bool /*ends_step*/) {
            unsigned_columns["row"].push_back(id_offsets.size());
            id_offsets.push_back(ids.size());
            payload_offsets.push_back(payloads.size());
            ids += record.id;
            payloads.append(record.payload.data(), record.payload.size());
        });
        for (const char* name : {"sequence", "tag", "piece", "size", "checksum"})
            unsigned_columns[name].resize(id_offsets.size());
        for (const char* name : {"step", "time", "epoch"}) signed_columns[name].resize(id_offsets.size());
    }

    void write_to(const std::string& path) {
        const tiledb::Context context;
        tiledb::Array array(context, path, TILEDB_WRITE);
        tiledb::Query query(context, array);
        query.set_layout(TILEDB_GLOBAL_ORDER);
        for (auto& [name, column] : unsigned_columns) query.set_data_buffer(name, column);
        for (auto& [name, column] : signed_columns) query.set_data_buffer(name, column);
        query.set_data_buffer("id", static_cast<void*>(ids.data()), ids.size()).set_offsets_buffer("id", id_offsets);
        query.set_data_buffer("payload", static_cast<void*>(payloads.data()), payloads.size());
        query.set_offsets_buffer("payload", payload_offsets).submit();
        query.finalize();
        array.close();
    }

    std::map<std::string, std::vector<std::uint64_t>> unsigned_columns;
    std::map<std::string, std::vector<std::int64_t>> signed_columns;
    std::vector<std::uint64_t> id_offsets;
    std::vector<std::uint64_t> payload_offsets;
    std::string ids;
    std::string payloads;
};

void measure() {
    const Workload workload(100'000, 512, 8);
    const Scratch scratch;
    const auto make_empty_array = [&] {
        scratch.clear();
        scratch.open("tiledb")->writer({}, Durability::strict).value()->commit().value();
    };
    Cells cells(workload);
    const double direct = best_time(make_empty_array, [&] { cells.write_to(scratch.path()); });
    fmt::print("one bulk write {:7.3f} s\n", direct);
    for (const Grain grain : {Grain::each_record, Grain::whole_step}) {
        const double seconds = best_time(make_empty_array, [&] { save(*scratch.open("tiledb"), workload, grain); });
        fmt::print("{:15}{:7.3f} s {:5.2f}x\n", grain == Grain::each_record ? "save-each" : "save-strict", seconds,
                   seconds / direct);
    }
}

} // namespace
} // namespace cairn::bench

int main() {
    ::setenv("AWS_EC2_METADATA_DISABLED", "true", 1);
    return cairn::bench::run(cairn::bench::measure);
}
