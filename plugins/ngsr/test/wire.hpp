// The wire format written out a second time, so that the tests do not take it from the plugin.
#pragma once

#include "common/test/store.hpp"

namespace cairn::test {

inline std::string wire(const std::vector<Record>& records) {
    std::string file;
    const auto put = [&](std::uint64_t value, unsigned width) {
        for (unsigned byte = 0; byte < width; ++byte) file += static_cast<char>(value >> (8 * byte));
    };
    for (const Record& record : records) {
        file += "NGSR";
        put(1, 1);
        put(record.time_step, 8);
        put(record.simulation_timestamp, 8);
        put(record.checkpoint_epoch, 8);
        put(record.id.size(), 2);
        put(record.payload.size(), 8);
        file += record.id + text_of(record);
    }
    return file;
}

struct NgsrFile {
    TempFolder folder;
    std::string path = folder / "run.ngsr";

    Store open() const { return open_store("ngsr:" + path); }
    Store open_with(std::string_view contents) const {
        write_file(path, contents);
        return open();
    }
};

} // namespace cairn::test
