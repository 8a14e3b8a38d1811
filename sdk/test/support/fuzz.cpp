#include "support/fuzz.hpp"

#include "support/files.hpp"

#include <cstdint>
#include <cstdlib>

/// Writes the seeds to the folder that CAIRN_FUZZ_CORPUS names.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
    const char* corpus = std::getenv("CAIRN_FUZZ_CORPUS");
    if (!corpus) return 0;
    int number = 0;
    for (const std::string& seed : cairn::fuzz::seeds()) {
        cairn::test::write_file(std::filesystem::path(corpus) / ("seed-" + std::to_string(++number)), seed);
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    cairn::fuzz::try_input({reinterpret_cast<const char*>(data), size});
    return 0;
}
