// Runs the example under Open MPI's mpirun. The batch script runs too, with this test in Slurm's place.
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/results.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

namespace cairn::test {
namespace {

const std::string program = CAIRN_BINARY_DIR "/bin/cairn-mpi-forecast";
const std::string examples = CAIRN_SOURCE_DIR "/examples/mpi/";

struct Cluster {
    TempFolder folder;

    Cluster() {
        // Open MPI's settings for a small machine, perhaps as root, with no network.
        for (const auto& [name, value] : {std::pair{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                                          {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                                          {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                                          {"OMPI_MCA_hwloc_base_binding_policy", "none"},
                                          {"OMPI_MCA_pml", "ob1"},
                                          {"OMPI_MCA_btl", "self,vader"},
                                          {"OMPI_MCA_oob_tcp_if_include", "lo"}}) {
            setenv(name, value, 1);
        }
    }

    std::string config(const std::string& name) const {
        write_file(folder / (name + "/forecast.json"), read_file(examples + "forecast.json"));
        return folder / (name + "/forecast.json");
    }

    static Finished run(int ranks, const std::string& config, int steps) {
        return run_program({"mpirun", "-n", std::to_string(ranks), program, config, std::to_string(steps)});
    }

    static std::string checksum(const Finished& finished) {
        INFO(finished.out, finished.err);
        REQUIRE(finished.status == 0);
        return finished.out.substr(finished.out.find("checksum"));
    }
};

TEST_CASE_FIXTURE(Cluster, "a batch job on 4 ranks saves at the time-limit signal, and 3 ranks finish it exactly") {
    constexpr int steps = 1000;
    const std::string job = config("job");
    const std::string log = folder / "log";
    write_file(log, "");
    write_file(folder / "bin/scontrol", "#!/bin/sh\necho \"scontrol $*\"\n");
    std::filesystem::permissions(folder / "bin/scontrol", std::filesystem::perms::owner_all);
    write_file(folder / "allocation", "localhost slots=4\n");

    Child batch([&] {
        setenv("PATH", (folder / "bin" + ":" CAIRN_BINARY_DIR "/bin:" + std::getenv("PATH")).c_str(), 1);
        setenv("OMPI_MCA_orte_default_hostfile", (folder / "allocation").c_str(), 1);
        setenv("SLURM_JOB_ID", "17", 1);
        setenv("OMPI_MCA_ras", "^slurm", 1);
        dup2(open(log.c_str(), O_WRONLY | O_APPEND), STDOUT_FILENO);
        execlp("bash", "bash", (examples + "forecast.sbatch").c_str(), job.c_str(), "1000", "50", nullptr);
    });
    for (int tries = 0; tries < 1200 && !mentions(read_file(log), "starting"); ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    kill(batch.id(), SIGUSR1);
    CHECK(batch.wait() == 0);
    const std::string output = read_file(log);
    INFO(output);
    CHECK(mentions(output, "starting after step 0 on 4 ranks"));
    CHECK(mentions(output, "scontrol requeue 17"));
    const std::string warned = "warned: saved step ";
    REQUIRE(mentions(output, warned));
    const int saved = std::stoi(output.substr(output.find(warned) + warned.size()));

    const Finished restarted = run(3, job, steps);
    CHECK(mentions(restarted.out, "starting after step " + std::to_string(saved) + " on 3 ranks"));
    CHECK(checksum(restarted) == checksum(run(1, config("unbroken"), steps)));
}

TEST_CASE_FIXTURE(Cluster, "a store that cannot be read stops every rank") {
    const std::string job = config("job");
    write_file(folder / "job/checkpoints", "not a store");
    const Finished finished = run(2, job, 10);
    CHECK(finished.status == 1);
    CHECK(mentions(finished.err, "job/checkpoints"));
    CHECK_FALSE(mentions(finished.out, "starting"));
}

} // namespace
} // namespace cairn::test
