// Runs the `cairn` program in a folder of its own.
#pragma once

#include "support/files.hpp"
#include "support/process.hpp"
#include "support/results.hpp"

#include <cairn/host.hpp>

namespace cairn::test {

struct CliFixture {
    using Words = std::vector<std::string>;
    static constexpr const char* program = CAIRN_BINARY_DIR "/bin/cairn";

    TempFolder folder;

    Finished run(const Words& words, std::string_view input = {}) const {
        Words command{"env", "-C", folder.path(), std::string("CAIRN_PLUGIN_PATH=") + CAIRN_PROBE_DIR, program};
        command.insert(command.end(), words.begin(), words.end());
        return run_program(command, input);
    }

    /// Runs a line of bash, in which $0 is the program.
    Finished shell(const std::string& line) const {
        return run_program({"env", "-C", folder.path(), "bash", "-c", line, program});
    }

    /// Checks the exit code, and that one of the two streams has `part`. Returns standard output.
    static std::string expect(const Finished& finished, int status, std::string_view part = {}) {
        INFO("expected: ", part, "\nout: ", finished.out, "\nerr: ", finished.err);
        CHECK(finished.status == status);
        CHECK(mentions(finished.out + finished.err, part));
        return finished.out;
    }

    std::string output_of(const Words& words, std::string_view input = {}) const {
        return expect(run(words, input), 0);
    }

    /// `store` is PLUGIN:NAME, inside the folder.
    std::shared_ptr<RecordBackend> open(const std::string& store) const {
        const std::size_t name = store.find(':') + 1;
        return open_backend(store.substr(0, name) + folder / store.substr(name)).value();
    }

    void save(const std::string& store, const std::vector<Record>& records) const {
        const auto write_all = [&](Writer& writer) {
            for (const Record& record : records) writer.write(record).value();
        };
        open(store)->with_writer({}, Durability::strict, write_all).value();
    }

    /// Changes a byte of `marker`, wherever a file holds it.
    void damage(std::string_view marker) const {
        for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
            std::string content = entry.is_regular_file() ? read_file(entry) : "";
            if (!mentions(content, marker)) continue;
            content[content.find(marker)] ^= 1;
            write_file(entry, content);
        }
    }
};

} // namespace cairn::test
