// Saves the states of a few thousand catchments, or restores and checks them.
//
//     save-restore save STORE
//     save-restore restore STORE
#include <cairn/host.hpp>

#include <iostream>
#include <random>

namespace {

constexpr int catchments = 5000;
constexpr int last_step = 3;
constexpr std::int64_t start_time = 1448928000; // 2015-12-01
constexpr std::int64_t step_length = 3600;

/// Stands in for a model: a state that depends only on the catchment and the step.
cairn::Record state_of(int catchment, int step) {
    std::minstd_rand random(1 + catchment * (last_step + 1) + step);
    std::vector<char> bytes(800);
    for (char& byte : bytes) byte = static_cast<char>(random());
    return {"cat-" + std::to_string(catchment), step, start_time + step * step_length, std::move(bytes)};
}

int save(cairn::RecordBackend& backend) {
    for (int step = 1; step <= last_step; ++step) {
        const auto write_all = [&](cairn::Writer& writer) {
            for (int catchment = 0; catchment < catchments; ++catchment)
                writer.write(state_of(catchment, step)).value();
        };
        backend.with_writer(std::chrono::system_clock::now(), cairn::Durability::strict, write_all).value();
    }
    if (const auto finalized = backend.finalize(); !finalized) {
        for (const cairn::BackendError& error : finalized.error()) std::cerr << error.message << '\n';
        return 1;
    }
    std::cout << "saved " << catchments << " states at each of " << last_step << " steps\n";
    return 0;
}

int restore(cairn::RecordBackend& backend) {
    const auto reader = backend.reader().value();
    int identical = 0;
    for (int catchment = 0; catchment < catchments; ++catchment) {
        const cairn::Record expected = state_of(catchment, last_step);
        if (reader->find_latest(expected.id).value().payload == expected.payload) ++identical;
    }
    std::cout << "restored " << catchments << " states, of which " << identical << " are identical\n";
    return identical == catchments ? 0 : 1;
}

} // namespace

int main(int argc, char** argv) {
    const std::string_view action = argc == 3 ? argv[1] : "";
    if (action != "save" && action != "restore") {
        std::cerr << "usage: save-restore save|restore STORE\n";
        return 2;
    }
    try {
        const auto backend = cairn::open_backend(argv[2]).value();
        return action == "save" ? save(*backend) : restore(*backend);
    } catch (const cairn::RaisedError& raised) {
        std::cerr << raised.error().message << '\n';
        return 1;
    }
}
