// state-cpp save|restore STORE ID: saves an array as ID, or prints what ID holds.
#include <cairn/host.hpp>
#include <cairn/memory_sink.hpp>

#include <array>
#include <iomanip>
#include <iostream>

int main(int argc, char** argv) try {
    if (argc != 4) {
        std::cerr << "usage: state-cpp save|restore STORE ID\n";
        return 2;
    }
    const auto backend = cairn::open_backend(argv[2]).value();
    std::array<double, 3> soil{};
    const std::span bytes(reinterpret_cast<char*>(soil.data()), sizeof soil);

    if (std::string_view(argv[1]) == "save") {
        soil = {1.5, 2.25, 3.125};
        const auto writer = backend->writer(std::chrono::system_clock::now(), cairn::Durability::strict).value();
        writer->write({argv[3], 24, cairn::parse_timestamp("2015-12-02").value(), bytes}).value();
        writer->commit().value();
    } else {
        cairn::ExactSink sink(bytes);
        backend->reader().value()->find({argv[3]}, sink).value();
        std::cout << sink.fields().time_step << ' ' << sink.fields().simulation_timestamp << std::fixed
                  << std::setprecision(3) << ' ' << soil[0] << ' ' << soil[1] << ' ' << soil[2] << '\n';
    }
} catch (const cairn::RaisedError& raised) {
    std::cerr << raised.error().message << '\n';
    return 1;
}
