// Runs checks one at a time, each in processes and a store of its own, and removes what they leave.
//
// This process never loads the plugin, so nothing that a plugin does can take it down.
#pragma once

#include "harness/trial.hpp"

namespace cairn::conformance {

struct Settings {
    std::string subject;
    std::chrono::duration<double> time_limit{};
    std::uint64_t seed = 0;
};

struct Outcome {
    Verdict verdict;
    std::string output = {}; ///< The end of what the plugin printed and logged.
    std::chrono::duration<double> time = {};
};

/// Thrown when the runner is told to stop, once the scratch store is gone.
struct Interrupted {
    int signal;
};

class Supervisor {
public:
    /// Raises an error if the subject does not load or open, or is not safe to test.
    explicit Supervisor(Settings settings);
    ~Supervisor();
    Supervisor(const Supervisor&) = delete;
    Supervisor& operator=(const Supervisor&) = delete;

    const Profile& profile() const { return profile_; }
    Outcome run(const Check& check);

private:
    Outcome isolated(const std::function<void()>& body);
    std::string next_scratch();
    void probe();
    void erase_remote(const Trial& trial);
    void remove_local() const;

    Settings settings_;
    std::string run_name_;
    int stores_ = 0;
    int stop_signal_ = 0;
    Profile profile_;
    std::vector<std::filesystem::path> absent_folders_; ///< Parents that the checks will make, deepest first.
};

} // namespace cairn::conformance
