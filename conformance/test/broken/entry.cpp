// The reference backend, with the twist that the variable CAIRN_TWIST names, if any.
#include "twisting.hpp"

#include <cstdlib>

namespace cairn::broken {
namespace {

void watch_handles() {
    good.open = [](const cairn_open_args* args, void** backend, const cairn_errors* errors) {
        seen.folder = OpenContext(*args, {}).text("path");
        const cairn_status status = reference_table().open(args, backend, errors);
        if (status == CAIRN_OK) seen.backend = *backend;
        return status;
    };
    good.open_writer = [](void* backend, auto epoch, auto durability, void** writer, const cairn_errors* errors) {
        const cairn_status status = reference_table().open_writer(backend, epoch, durability, writer, errors);
        if (status == CAIRN_OK) seen.writer = *writer;
        return status;
    };
    good.release_writer = [](void* writer) {
        if (seen.writer == writer) seen.writer = nullptr;
        reference_table().release_writer(writer);
    };
}

const Table* twisted_table() {
    good = reference_table();
    watch_handles();
    table = good;
    const char* name = std::getenv("CAIRN_TWIST");
    if (!name) return &table;
    for (const Twists& twists : {record_twists(), handle_twists(), store_twists()}) {
        if (!twists.contains(name)) continue;
        twists.at(name)();
        return &table;
    }
    return nullptr;
}

} // namespace
} // namespace cairn::broken

extern "C" const cairn_plugin* cairn_plugin_entry(void) {
    static const cairn_plugin* const table = cairn::broken::twisted_table();
    return table;
}
