// One rank's share of a river basin: a BMI model for each catchment, and the rain that falls on it.
#pragma once

#include "bucket.h"

#include <cairn/bmi.hpp>

#include <cstdint>
#include <deque>
#include <string>

namespace cairn::demo {

class Catchment {
public:
    explicit Catchment(int number) : number_(number) {
        check(register_bmi(&model_)->initialize(&model_, ""));
        set("soil_capacity", 60 + number % 90);
    }
    ~Catchment() { model_.finalize(&model_); }
    Catchment(const Catchment&) = delete;
    Catchment& operator=(const Catchment&) = delete;

    static std::string id_of(int number) { return "cat-" + std::to_string(number) + ":demo_bucket"; }

    int number() const { return number_; }
    std::string id() const { return id_of(number_); }
    Participant participant() { return bmi_participant(model_); }

    /// Runs one hour, and returns the discharge.
    double advance(std::int64_t hour) {
        // A storm crosses the basin every two days.
        const auto hours_into_storm = static_cast<double>((hour + 40 - number_ % 13) % 48);
        set("rain", hours_into_storm < 12 ? hours_into_storm * (12 - hours_into_storm) / (4 + number_ % 7) : 0);
        check(model_.update(&model_));
        double discharge = 0;
        check(model_.get_value(&model_, "discharge", &discharge));
        return discharge;
    }

private:
    void set(const char* name, double value) { check(model_.set_value(&model_, name, &value)); }

    void check(int status) const {
        if (status != BMI_SUCCESS) fail(io_error("the model of " + id() + " failed"));
    }

    int number_;
    Bmi model_{};
};

inline std::deque<Catchment> share_of_basin(int catchments, int rank, int ranks) {
    std::deque<Catchment> share;
    for (int number = catchments * rank / ranks; number < catchments * (rank + 1) / ranks; ++number) {
        share.emplace_back(number);
    }
    return share;
}

} // namespace cairn::demo
