// What is under test, and the scratch stores that keep it away from anyone's data.
#pragma once

#include <cairn/config.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace cairn::conformance {

/// Loads a plugin's name, its file or a config, with `scratch` for `{{scratch}}`. After it this process cannot fork.
/// Raises an error unless every store in it lies under that name.
BackendConfig load_subject(const std::string& subject, const std::string& scratch);

/// The options of a backend and of all its children.
std::vector<OptionValue> all_values(const BackendConfig& config);

/// Where scratch stores appear. It does not depend on their name.
struct Places {
    std::vector<std::filesystem::path> folders = {}; ///< Each gains entries that have the name in theirs.
    bool remote = false;                             ///< Some part of the store is at a URL.

    static Places of(const BackendConfig& config, const std::string& scratch);

    /// What the folders hold under the name `scratch`.
    std::vector<std::filesystem::path> roots(const std::string& scratch) const;
    /// Those, and all that is inside them, sorted.
    std::vector<std::filesystem::path> entries(const std::string& scratch) const;
};

/// What the runner knows of the subject, without having loaded it.
struct Profile {
    std::string plugin;
    BackendTraits traits;
    Places places;
};

} // namespace cairn::conformance
