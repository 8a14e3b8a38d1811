#include "engine.hpp"

namespace cairn::test {
namespace {

Finished bmi_check(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "bmi-check");
    return cairn_program(arguments);
}

Finished check_model(const std::string& habit, const std::vector<std::string>& more = {"--input", "rain=2,0,1"}) {
    std::vector<std::string> arguments{FAULTY_MODEL, habit, "--register", "register_bmi_faulty", "--steps", "10"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return bmi_check(arguments);
}

TEST_CASE("bmi-check passes sound models in both dialects") {
    expect(check_model("sound"), 0, "through ngen::serialization_*\nPASS: steps 6 to 10");
    expect(check_model("like-cfe"), 0, "through serialization_*\nPASS");
    expect(check_model("like-fortran"), 0, "through serialization_*\nPASS");
    const Finished bucket = bmi_check({BUCKET_MODEL, "none", "--input", "rain=0,4,9,1", "--input", "soil_capacity=80"});
    expect(bucket, 0, "PASS");
    CHECK(bucket.err.empty());
}

TEST_CASE("bmi-check names the first step and output that differ") {
    expect(check_model("forgets-clock"), 1,
           "at step 6, the clock (get_current_time) differs: 1, where the unbroken run has 6");
    expect(check_model("forgets-accumulator"), 1,
           "at step 6, the output 'total_rain' differs: 1, where the unbroken run has 6");
    expect(check_model("save-disturbs"), 1, "saving changes the run: at step 6, the output 'flow'");
    expect(check_model("random"), 1, "two unbroken runs differ: at step 1");
}

TEST_CASE("bmi-check survives a model that crashes, exits or hangs") {
    expect(check_model("aborts"), 1, "while restoring, the model crashed with signal 6");
    expect(check_model("exits"), 1, "while restoring, the model ended the process with status 0");
    expect(check_model("hangs", {"--timeout", "1"}), 1, "while restoring, the model did not return within 1 second");
    expect(check_model("crashes-running"), 1, "the unbroken run did not finish: while running step 3");
    expect(check_model("no-support"), 1, "the model could not be saved");
}

TEST_CASE("bmi-check says when its inputs exercise nothing") {
    expect(check_model("forgets-accumulator", {}), 0, "this proves little");
}

TEST_CASE("bmi-check refuses bad arguments") {
    expect(bmi_check({"absent.so", "none"}), 2, "absent.so");
    expect(bmi_check({FAULTY_MODEL, "sound"}), 2, "--register");
    expect(check_model("bad-init"), 2, "failed to initialize from 'bad-init'");
    expect(check_model("sound", {"--input", "snow=1"}), 2, "--input 'snow'");
    expect(check_model("sound", {"--save-at", "10"}), 2, "--save-at must be from 1 to 9");
    for (const char* input : {"rain", "rain=", "rain=1,", "rain=wet", "=1"}) {
        expect(check_model("sound", {"--input", input}), 2, "write NAME=2.5");
    }
}

} // namespace
} // namespace cairn::test
