#include "../command.hpp"
#include "../model_trial.hpp"
#include "../output.hpp"

#include <cairn/text.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

namespace cairn::cli {
namespace {

constexpr std::int64_t most_steps = 1'000'000;

ModelInput read_input(const std::string& typed) {
    const std::size_t equals = typed.find('=');
    const auto refuse = [&] { throw UsageError("--input " + quote(typed) + ": write NAME=2.5, or NAME=0,4,1"); };
    if (equals == 0 || equals == std::string::npos) refuse();
    ModelInput input{typed.substr(0, equals), {}};
    const char* const end = typed.data() + typed.size();
    for (const char* separator = &typed[equals]; separator != end;) {
        const auto [next, problem] = std::from_chars(separator + 1, end, input.values.emplace_back());
        if (problem != std::errc{} || (next != end && *next != ',')) refuse();
        separator = next;
    }
    return input;
}

template <class Number>
std::string show_values(const Observation& expected, const Observation& found, std::size_t byte) {
    const std::size_t index = byte / sizeof(Number);
    if ((index + 1) * sizeof(Number) > expected.bytes.size()) return {};
    const auto show = [&](const Observation& seen) {
        Number number{};
        std::memcpy(&number, &seen.bytes[index * sizeof number], sizeof number);
        std::array<char, 32> text{};
        return std::string(text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr);
    };
    return (expected.bytes.size() > sizeof(Number) ? " in element " + std::to_string(index) : "") + ": " + show(found) +
           ", where the unbroken run has " + show(expected);
}

std::string show_values(const Observation& expected, const Observation& found) {
    if (expected.bytes.size() != found.bytes.size()) return " in size";
    const auto byte =
        static_cast<std::size_t>(std::ranges::mismatch(expected.bytes, found.bytes).in1 - expected.bytes.begin());
    if (expected.type == "double") return show_values<double>(expected, found, byte);
    if (expected.type == "float") return show_values<float>(expected, found, byte);
    if (expected.type == "int") return show_values<int>(expected, found, byte);
    return " in byte " + std::to_string(byte);
}

/// How `other` first departs from `unbroken`, from `first_step` on. Empty if it does not.
std::string first_difference(const Trial& unbroken, const Trial& other, std::int64_t first_step) {
    const auto start = std::ranges::lower_bound(unbroken.observations, first_step, {}, &Observation::step);
    const auto [expected, found] =
        std::mismatch(start, unbroken.observations.end(), other.observations.begin(), other.observations.end());
    if (expected == unbroken.observations.end()) return other.failure;
    if (found == other.observations.end() && !other.failure.empty()) return other.failure;
    const std::string what =
        expected->name == clock_name ? "the clock (get_current_time)" : "the output " + quote(expected->name);
    const bool comparable = found != other.observations.end() && found->name == expected->name;
    return "at step " + std::to_string(expected->step) + ", " + what +
           (comparable ? " differs" + show_values(*expected, *found) : " is missing");
}

Exit verdict(const std::string& what, const std::string& why) {
    print_line(printable("FAIL: " + what + ": " + why));
    return Exit::check_failed;
}

/// Without a restore the outputs ought to differ. If they do not, the check could not have failed.
void warn_if_untested(const ModelSetup& setup, Trial unbroken, TrialPlan plan) {
    plan.restore.reset();
    Trial fresh = run_trial(setup, plan);
    for (Trial* trial : {&unbroken, &fresh}) {
        std::erase_if(trial->observations, [](const Observation& seen) { return seen.name == clock_name; });
    }
    if (!first_difference(unbroken, fresh, plan.first_step).empty()) return;
    warn("the outputs are the same with no restore at all, so this proves little; feed the model with --input");
}

Exit run_bmi_check(const Arguments& arguments) {
    ModelSetup setup{arguments.text("LIBRARY"),
                     arguments.has("--register") ? arguments.text("--register") : "register_bmi",
                     arguments.text("INIT_FILE"),
                     {},
                     static_cast<unsigned>(arguments.within("--timeout", 1, 86'400).value_or(60))};
    for (const std::string& typed : arguments.all("--input")) setup.inputs.push_back(read_input(typed));
    const std::int64_t steps = arguments.within("--steps", 2, most_steps).value_or(48);
    const std::int64_t pause = arguments.within("--save-at", 1, steps - 1).value_or(steps / 2);

    const Trial unbroken = run_trial(setup, {1, steps});
    if (!unbroken.failure.empty()) return verdict("the unbroken run did not finish", unbroken.failure);

    const Trial saving = run_trial(setup, {1, steps, pause});
    if (const std::string difference = first_difference(unbroken, saving, 1); !difference.empty()) {
        const std::string by_itself = first_difference(unbroken, run_trial(setup, {1, steps}), 1);
        if (!by_itself.empty()) return verdict("two unbroken runs differ", by_itself);
        return verdict(saving.dialect.empty() ? "the model could not be saved" : "saving changes the run", difference);
    }
    print_line("saved " + count_of(saving.state.size(), "byte") + " after step " + std::to_string(pause) +
               ", through " + saving.dialect);

    const TrialPlan restart{pause + 1, steps, std::nullopt, saving.state};
    const std::string difference = first_difference(unbroken, run_trial(setup, restart), restart.first_step);
    if (!difference.empty()) return verdict("the restored run is not the unbroken one", difference);
    print_line("PASS: steps " + std::to_string(pause + 1) + " to " + std::to_string(steps) +
               " of a restored instance match the unbroken run, bit for bit");
    warn_if_untested(setup, unbroken, restart);
    return Exit::fine;
}

} // namespace

Command bmi_check_command() {
    return {"bmi-check",
            "Check that a C BMI model restores exactly",
            R"(Runs the model unbroken, then saves it halfway and restores a fresh instance in another process. It
compares every output and the clock at every step, and names the first that differs. Exits with 1 if one
does, or if the model crashes or hangs.

Examples:
  cairn bmi-check libbucket.so none --input rain=0,4,9,1
  cairn bmi-check libcfebmi.so cat-27.ini --register register_bmi_cfe --steps 200)",
            {required("LIBRARY", "The model's shared library"),
             required("INIT_FILE", "What to pass to its initialize function"),
             {"--register", "The function that fills in the BMI struct (default: register_bmi)", "NAME"},
             {"--input", "Set an input before each step; a list of values repeats", "NAME=VALUE",
              Parameter::Count::repeated},
             {"--steps", "How many steps to run (default: 48)", "N"},
             {"--save-at", "The step after which to save (default: halfway)", "N"},
             {"--timeout", "Give up on a step, save or restore that takes longer (default: 60)", "SECONDS"}},
            run_bmi_check};
}

} // namespace cairn::cli
