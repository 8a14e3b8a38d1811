// mpirun -n RANKS cairn-mpi-forecast CONFIG STEPS [MILLISECONDS_PER_STEP]
//
// Drains a thousand reservoirs, and goes on from the latest snapshot on any number of ranks. On SIGUSR1 it saves and
// exits with 75, so that a batch script can tell "run me again" from "done".
#include <cairn/coordinator.hpp>

#include <mpi.h>

#include <atomic>
#include <bit>
#include <csignal>
#include <iostream>
#include <map>
#include <thread>

namespace {

constexpr int reservoirs = 1000;
constexpr int try_again = 75;

std::atomic<cairn::SnapshotCoordinator*> to_warn = nullptr;

void on_warning(int /*signal*/) {
    if (cairn::SnapshotCoordinator* coordinator = to_warn) coordinator->request_save();
}

cairn::Ranks world() {
    cairn::Ranks ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &ranks.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks.size);
    ranks.maximum = [](std::int64_t value) {
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
        return value;
    };
    return ranks;
}

int run(cairn::SnapshotCoordinator& coordinator, const cairn::Ranks& ranks, std::int64_t steps, int milliseconds) {
    std::map<int, double> storage;
    for (int number = ranks.rank; number < reservoirs; number += ranks.size) {
        coordinator.add("reservoir-" + std::to_string(number), cairn::state_of(storage[number] = 100));
    }
    const cairn::Resumed start = coordinator.restore().value();
    if (ranks.rank == 0)
        std::cout << "starting after step " << start.step << " on " << ranks.size << " ranks" << std::endl;

    bool warned = false;
    for (std::int64_t step = start.step + 1; step <= steps && !warned; ++step) {
        for (auto& [number, level] : storage) level += static_cast<double>((number + step) % 7) - 0.001 * level;
        std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
        warned = coordinator.step(step, step * 3600).value().requested;
        if (warned && ranks.rank == 0) std::cout << "warned: saved step " << step << std::endl;
    }
    coordinator.finish().value();
    if (warned) return try_again;

    std::uint64_t checksum = 0;
    for (const auto& [number, level] : storage) checksum += std::bit_cast<std::uint64_t>(level) * (2U * number + 1);
    MPI_Allreduce(MPI_IN_PLACE, &checksum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (ranks.rank == 0) std::cout << "finished with checksum " << checksum << std::endl;
    return 0;
}

} // namespace

int main(int argc, char** argv) {
    std::signal(SIGUSR1, on_warning);
    MPI_Init(&argc, &argv);
    const cairn::Ranks ranks = world();
    std::unique_ptr<cairn::SnapshotCoordinator> coordinator;
    const cairn::Result<int> status = cairn::guarded([&] {
        if (argc < 3) throw std::invalid_argument("usage: cairn-mpi-forecast CONFIG STEPS [MILLISECONDS_PER_STEP]");
        coordinator = cairn::open_coordinator(argv[1], ranks).value();
        to_warn = coordinator.get();
        return run(*coordinator, ranks, std::stoll(argv[2]), argc > 3 ? std::stoi(argv[3]) : 0);
    });
    to_warn = nullptr;
    // Every rank has the same error, so none is left waiting and one can speak for all.
    if (!status && ranks.rank == 0) std::cerr << cairn::printable(status.error().message) << std::endl;
    MPI_Finalize();
    return status.value_or(1);
}
