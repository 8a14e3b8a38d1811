#include "harness/subject.hpp"

#include "harness/process.hpp"

#include <cairn/text.hpp>

#include <algorithm>

namespace cairn::conformance {
namespace {

namespace fs = std::filesystem;

bool is_url(const std::string& location) {
    return !location.starts_with('/');
}

bool names_a_plugin(const std::string& subject) {
    if (subject.ends_with(".so")) return true;
    if (fs::is_regular_file(subject)) return false;
    return subject.find_first_of("/.:") == std::string::npos;
}

BackendConfig load_bare(const std::string& subject, const LoadOptions& options) {
    const Plugin plugin = load_plugin(subject.ends_with(".so") ? fs::absolute(subject).string() : subject).value();
    if (!plugin.option("path")) return make_config(plugin, "", options).value().backend;
    const fs::path store = fs::absolute(fs::temp_directory_path()) / *options.scratch;
    return make_config(plugin, "{{scratch}}", {.scratch = store}).value().backend;
}

void refuse_unless_scratch(const BackendConfig& config, const std::string& scratch) {
    for (const BackendConfig& child : config.children) refuse_unless_scratch(child, scratch);
    const std::string location = config.location();
    if (location.empty() && (config.plugin.table->capabilities & CAIRN_PERSISTENT) == 0) return;

    const auto refuse = [&](const std::string& why) {
        fail(io_error("refusing to test " + quote(config.plugin.table->name) + ": " + why +
                      ". The checks damage and remove the stores that they use"));
    };
    if (!config.plugin.option("path")) refuse("it is persistent, so it has to call its location 'path'");
    if (!config.uses_scratch) {
        refuse("its option 'path' has to be of the type path, uri or files, and have {{scratch}} in it, but is " +
               quote(location));
    }
    const std::size_t at = location.find(scratch);
    const bool climbs_out = (location + "/").find("/../", at) != std::string::npos;
    if (climbs_out || (is_url(location) && location.find_first_of("?#") < at)) {
        refuse("{{scratch}} does not decide where " + quote(location) + " lies");
    }
    const auto path = std::ranges::find(config.values, "path", &OptionValue::name);
    if (path->text.empty()) refuse("a path with wildcards cannot be written");
    if (path->detail.find('*') < path->detail.rfind('/', path->detail.find(scratch)) && !path->detail.empty()) {
        refuse("{{scratch}} has to come before any folder that differs from process to process");
    }
}

} // namespace

BackendConfig load_subject(const std::string& subject, const std::string& scratch) {
    forbid_fork();
    const LoadOptions options{.scratch = scratch};
    BackendConfig config =
        names_a_plugin(subject) ? load_bare(subject, options) : load_config(subject, options).value().backend;
    refuse_unless_scratch(config, scratch.substr(0, scratch.find('/')));
    return config;
}

std::vector<OptionValue> all_values(const BackendConfig& config) {
    std::vector<OptionValue> values = config.values;
    for (const BackendConfig& child : config.children) std::ranges::copy(all_values(child), std::back_inserter(values));
    return values;
}

Places Places::of(const BackendConfig& config, const std::string& scratch) {
    Places places;
    for (const OptionValue& value : all_values(config)) {
        const std::size_t at = value.text.find(scratch);
        if (at == std::string::npos) continue;
        if (is_url(value.text)) {
            places.remote = true;
            continue;
        }
        const fs::path folder = value.text.substr(0, value.text.rfind('/', at) + 1);
        if (std::ranges::count(places.folders, folder) == 0) places.folders.push_back(folder);
    }
    return places;
}

std::vector<fs::path> Places::roots(const std::string& scratch) const {
    std::vector<fs::path> found;
    for (const fs::path& folder : folders) {
        if (!fs::is_directory(folder)) continue;
        for (const auto& entry : fs::directory_iterator(folder)) {
            if (entry.path().filename().string().find(scratch) != std::string::npos) found.push_back(entry);
        }
    }
    return found;
}

std::vector<fs::path> Places::entries(const std::string& scratch) const {
    std::vector<fs::path> found;
    for (const fs::path& root : roots(scratch)) {
        found.push_back(root);
        if (fs::is_directory(root)) found.insert(found.end(), fs::recursive_directory_iterator(root), {});
    }
    std::sort(found.begin(), found.end());
    return found;
}

} // namespace cairn::conformance
