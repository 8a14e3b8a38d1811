// Configs are loaded and never opened, so no path in one is touched.
#include "support/files.hpp"
#include "support/fuzz.hpp"

#include <cairn/config.hpp>

namespace cairn::fuzz {

std::vector<std::string> seeds() {
    return {R"({"backend": {"plugin": "memory"}})",
            "\xef\xbb\xbf// A comment\r\n"
            R"({"backend": {"plugin": "ngsr", "options": {"path": "~/{{env:HOME}}/{{date}}.{{rank}}.ngsr",},},})",
            R"({"backend": {"plugin": "file", "options": {"path": "a", "compression": "zstd", "segment_size": "1.5GiB",
                                                          "helper_thread": false}},
                "plugin_paths": ["lib"],
                "save": {"schedule": [{"every": "6h"}, {"every_steps": 3}, "end_of_run"], "keep": {"last": 3, "daily": 7}},
                "restore": {"at": {"time": "1998-03-06"}, "if_missing": "start_fresh", "backend": {"plugin": "memory"}}})"};
}

void try_input(std::string_view input) {
    // A plugin's name can be any library's path, and loading one runs its code.
    if (input.find(".so") != std::string_view::npos || input.find("\\u00") != std::string_view::npos) return;
    static const test::TempFolder folder;
    test::write_file(folder / "config.json", input);
    const Result<Config> config = load_config(folder / "config.json");
    must_hold(config || config.error().message.find("config.json") != std::string::npos,
              "a refusal does not name the file");
}

} // namespace cairn::fuzz
