// A Participant for a model behind the Basic Model Interface, by ngen's serialization protocol.
//
// Every engine has its own copy of the BMI headers, so these are templates over its type: a C++ class with GetValue,
// SetValue and GetVarUnits, or a C struct with get_value, set_value and get_var_units.
#pragma once

#include <cairn/snapshot/participant.hpp>
#include <cairn/text.hpp>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace cairn {

enum class BmiDialect {
    prefixed,   ///< `ngen::serialization_state` and so on, announced through their units.
    unprefixed, ///< The same names without `ngen::`. Nothing announces these, so only a save shows if they work.
};

namespace detail {
struct BmiNames {
    const char* create;
    const char* size;
    const char* state;
    const char* free;
};

constexpr BmiNames bmi_names(BmiDialect dialect) {
    if (dialect == BmiDialect::unprefixed) {
        return {"serialization_create", "serialization_size", "serialization_state", "serialization_free"};
    }
    return {"ngen::serialization_create", "ngen::serialization_size", "ngen::serialization_state",
            "ngen::serialization_free"};
}

/// The three calls, in either language. Each raises an error that names the call.
template <class Model> class BmiCalls {
public:
    explicit BmiCalls(Model& model) : model_(&model) {}

    void get(const char* name, void* value) const {
        if constexpr (is_c) check(model_->get_value(model_, name, value), "get_value", name);
        else translate([&] { model_->GetValue(name, value); }, "GetValue", name);
    }

    void set(const char* name, void* value) const {
        if constexpr (is_c) check(model_->set_value(model_, name, value), "set_value", name);
        else translate([&] { model_->SetValue(name, value); }, "SetValue", name);
    }

    /// Some models read eight bytes of a trigger that is declared as an int.
    void trigger(const char* name) const {
        std::int64_t ignored = 0;
        set(name, &ignored);
    }

    bool has_units(const char* name, std::string_view expected) const {
        if constexpr (is_c) {
            std::array<char, 2048 + 1> units{};
            return model_->get_var_units != nullptr && model_->get_var_units(model_, name, units.data()) == 0 &&
                   units.data() == expected;
        } else {
            return guarded([&] { return model_->GetVarUnits(name) == expected; }).value_or(false);
        }
    }

private:
    static constexpr bool is_c = requires(Model& model) { model.get_value; };

    static void check(int status, const char* call, const char* name) {
        if (status != 0) fail(io_error(call + ("(" + quote(name)) + ") failed"));
    }

    template <class Call> static void translate(Call body, const char* call, const char* name) {
        if (const auto result = guarded(body); !result) {
            fail(io_error(call + ("(" + quote(name)) + ") failed: " + printable(result.error().message)));
        }
    }

    Model* model_;
};

template <class Model> void save_bmi(const BmiCalls<Model>& calls, BmiDialect dialect, std::vector<char>& state) {
    const BmiNames names = bmi_names(dialect);
    const Result<void> read = guarded([&] {
        calls.trigger(names.create);
        std::int64_t size = 0; // Some models fill only the low four bytes.
        calls.get(names.size, &size);
        // A model that ignores names it does not know would otherwise seem to have saved nothing, successfully.
        if (size < 0 || (size == 0 && dialect == BmiDialect::unprefixed)) {
            fail(io_error("the model gave " + std::to_string(size) + " for " + quote(names.size)));
        }
        state.assign(static_cast<std::size_t>(size), 0);
        if (size > 0) calls.get(names.state, state.data());
    });
    const Result<void> freed = guarded([&] { calls.trigger(names.free); });
    read.value();
    freed.value();
}

template <class Model> void restore_bmi(const BmiCalls<Model>& calls, BmiDialect dialect, std::span<const char> saved) {
    const BmiNames names = bmi_names(dialect);
    auto size = static_cast<std::int64_t>(saved.size());
    // Unprefixed Fortran models need the size first; unprefixed C models refuse it, and need none.
    const Result<void> sized = guarded([&] { calls.set(names.size, &size); });
    if (dialect == BmiDialect::prefixed) sized.value();
    std::vector<char> state(saved.begin(), saved.end()); // The model gets memory that is aligned and may be written.
    if (!state.empty()) calls.set(names.state, state.data());
}
} // namespace detail

/// Asks only for units, which changes nothing in the model.
template <class Model> BmiDialect bmi_dialect(Model& model) {
    const detail::BmiCalls calls(model);
    constexpr detail::BmiNames names = detail::bmi_names(BmiDialect::prefixed);
    const bool announced = calls.has_units(names.create, "ngen::trigger") && calls.has_units(names.size, "bytes") &&
                           calls.has_units(names.state, "ngen::opaque") && calls.has_units(names.free, "ngen::trigger");
    return announced ? BmiDialect::prefixed : BmiDialect::unprefixed;
}

/// The model must be initialized, and stay where it is. One that speaks neither dialect fails its first save.
template <class Model> Participant bmi_participant(Model& model) {
    const detail::BmiCalls calls(model);
    const BmiDialect dialect = bmi_dialect(model);
    return {[calls, dialect](std::vector<char>& scratch) {
                detail::save_bmi(calls, dialect, scratch);
                return std::span<const char>(scratch);
            },
            [calls, dialect](std::span<const char> state) { detail::restore_bmi(calls, dialect, state); }};
}

} // namespace cairn
