// save|restore STORE COUNT WORDS: prints the seconds, from open to close, for COUNT arrays of WORDS 64-bit integers.
// native.c, native.f90 and native.py do the same.
#include <cairn/host.hpp>
#include <cairn/memory_sink.hpp>

#include <iostream>
#include <numeric>
#include <ranges>

int main(int /*argc*/, char** argv) {
    const bool saving = std::string_view(argv[1]) == "save";
    const std::size_t count = std::stoul(argv[3]);
    const std::size_t words = std::stoul(argv[4]);
    std::vector<std::string> ids;
    for (std::size_t at = 0; at < count; ++at) ids.push_back("cat-" + std::to_string(at) + ":cfe");
    std::vector<std::int64_t> states(count * words, -1);
    if (saving) std::iota(states.begin(), states.end(), 0);
    const auto state = [&](std::size_t at) {
        return std::span(reinterpret_cast<char*>(&states[at * words]), words * 8);
    };

    const auto start = std::chrono::steady_clock::now();
    {
        const auto backend = cairn::open_backend(argv[2]).value();
        if (saving) {
            const auto writer = backend->writer(std::chrono::system_clock::now(), cairn::Durability::strict).value();
            for (std::size_t at = 0; at < count; ++at) writer->write({ids[at], 1, 3600, state(at)}).value();
            writer->commit().value();
        } else {
            const auto reader = backend->reader().value();
            for (std::size_t at = 0; at < count; ++at) {
                cairn::ExactSink sink(state(at));
                reader->find({ids[at]}, sink).value();
            }
        }
        backend->finalize().value();
    }
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << '\n';
    return std::ranges::equal(states, std::views::iota(std::int64_t{0}, std::ssize(states))) ? 0 : 1;
}
