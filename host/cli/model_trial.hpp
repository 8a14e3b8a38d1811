// One run of a C BMI model, in a process of its own, so that nothing the model does can end ours.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cairn::cli {

struct ModelInput {
    std::string name;
    std::vector<double> values; ///< One for each step, over and over.
};

struct ModelSetup {
    std::string library;
    std::string register_function;
    std::string init_file;
    std::vector<ModelInput> inputs;
    unsigned seconds_per_call = 0;
};

struct TrialPlan {
    std::int64_t first_step = 1;
    std::int64_t last_step = 0;
    std::optional<std::int64_t> save_after = std::nullopt;
    std::optional<std::string> restore = std::nullopt; ///< A state to set before the first step.
};

/// One output after one step. The model's clock counts as an output, the last of each step.
struct Observation {
    std::int64_t step = 0;
    std::string name;
    std::string type;
    std::string bytes;

    bool operator==(const Observation&) const = default;
};

inline constexpr std::string_view clock_name = "get_current_time";

struct Trial {
    std::vector<Observation> observations;
    std::string state;   ///< What was saved.
    std::string dialect; ///< In which.
    std::string failure; ///< "while restoring, the model crashed with signal 6 (Aborted)", or empty.
};

/// Raises UsageError where the library, the init file or an input is at fault.
Trial run_trial(const ModelSetup& setup, const TrialPlan& plan);

} // namespace cairn::cli
