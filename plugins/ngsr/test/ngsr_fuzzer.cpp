#include "ngsr/format.hpp"
#include "support/files.hpp"
#include "support/fuzz.hpp"

#include <cairn/config.hpp>

namespace cairn::fuzz {

std::vector<std::string> seeds() {
    std::string file;
    for (const Record& record :
         {Record("a", 1, 60, {'x', 'y'}, 5), Record("", 1, 60, {}, 5), Record("a", 2, 120, {'z'}, 6)}) {
        const ngsr::HeaderBytes header = ngsr::Header::of(record).encode();
        file.append(header.data(), header.size())
            .append(record.id)
            .append(record.payload.begin(), record.payload.end());
    }
    return {file, file + file, file.substr(0, file.size() - 1)};
}

void try_input(std::string_view input) {
    static const test::TempFolder folder;
    static const BackendConfig config = load_config("ngsr:" + folder / "input").value().backend;
    test::write_file(folder / "input", input);
    const auto backend = open_backend(config, Access::read_only).value();
    const auto allowed = [](const auto& result) {
        must_hold(result || result.error().kind != BackendError::Kind::IOError,
                  "damage is taken for a failure to read");
    };
    std::uint64_t listed = 0;
    allowed(backend->list({}, Payloads::read, [&](const StoredRecord& record) {
        listed += ngsr::Header::of(record).record_size();
        return true;
    }));
    must_hold(listed <= input.size(), "more was listed than the file holds");
    allowed(backend->verify({}, {}));
    const auto reader = backend->reader().value();
    allowed(reader->find_latest("a"));
    allowed(reader->find_at_step("", 1));
    allowed(reader->find_at_simulation_timestamp("a", 60));
}

} // namespace cairn::fuzz
