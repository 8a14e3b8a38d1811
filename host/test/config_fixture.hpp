// Configs for the probe plugin, in a folder of their own.
#pragma once

#include "support/files.hpp"
#include "support/results.hpp"

#include <cairn/config.hpp>

#include <cstdlib>

namespace cairn::test {

/// Sets an environment variable, or with null removes it, until the end of the scope.
class Variable {
public:
    Variable(const char* name, const char* value) : name_(name) {
        if (const char* old = std::getenv(name)) old_ = old;
        set(value);
    }
    ~Variable() { set(old_ ? old_->c_str() : nullptr); }
    Variable(const Variable&) = delete;
    Variable& operator=(const Variable&) = delete;

private:
    void set(const char* value) const { value ? setenv(name_, value, 1) : unsetenv(name_); }

    const char* name_;
    std::optional<std::string> old_;
};

template <class AnyResult> void check_refused(const AnyResult& result, std::string_view part) {
    check_error(result, BackendError::Kind::IOError, part);
}

struct ConfigFixture {
    TempFolder folder;
    Variable plugin_path{"CAIRN_PLUGIN_PATH", CAIRN_PROBE_DIR};
    std::string home = std::filesystem::canonical(folder.path());
    std::string file = home + "/run.json";
    LoadOptions load_options;

    Result<Config> load(std::string_view text) const {
        write_file(file, text);
        return load_config(file, load_options);
    }

    Result<Config> load_probe(const std::string& options) const {
        return load(R"({"backend": {"plugin": "probe", "options": {)" + options + "}}}");
    }

    /// What the probe gets for the option `name`, given `json`.
    Result<OptionValue> value_of(const std::string& name, const std::string& json) const {
        return load_probe('"' + name + "\": " + json).map([&](const Config& config) {
            for (const OptionValue& value : config.backend.values) {
                if (value.name == name) return value;
            }
            throw std::logic_error("no value for " + name);
        });
    }
};

} // namespace cairn::test
