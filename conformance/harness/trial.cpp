#include "harness/trial.hpp"

#include "harness/traced.hpp"

#include <cairn/text.hpp>

namespace cairn::conformance {

namespace fs = std::filesystem;

Trial::Trial(std::string subject, Profile profile, std::string scratch, std::uint64_t seed,
             std::chrono::steady_clock::time_point deadline)
    : subject_(std::move(subject)), profile_(std::move(profile)), scratch_(std::move(scratch)), seed_(seed),
      deadline_(deadline) {}

BackendConfig Trial::config() const {
    return load_subject(subject_, scratch_);
}

Result<Backend> Trial::try_open(Access access) const {
    note(access == Access::read_only ? "open, read-only" : "open");
    return open_backend(config(), access).map(traced);
}

Backend Trial::open(Access access) const {
    return must(try_open(access));
}

Backend Trial::open_with(const Records& records) const {
    Backend backend = open();
    save(backend, records);
    return backend;
}

void Trial::fill(const Records& records) const {
    must(open_with(records)->finalize());
}

Trial Trial::another(const std::string& suffix) const {
    Trial other = *this;
    const std::size_t index = others_->count++;
    other.scratch_ += std::to_string(index) + "x" + suffix;
    others_->scratches.at(index).set(other.scratch_);
    return other;
}

std::vector<std::string> Trial::all_scratches() const {
    std::vector<std::string> names{scratch_};
    for (std::size_t index = 0; index < others_->count; ++index) names.push_back(others_->scratches.at(index).get());
    return names;
}

std::vector<fs::path> Trial::files() const {
    std::vector<fs::path> found = entries();
    std::erase_if(found, [](const fs::path& entry) { return !fs::is_regular_file(entry) || fs::is_empty(entry); });
    if (found.empty()) skip("the store has no files under its path");
    return found;
}

std::map<fs::path, std::string> Trial::contents() const {
    std::map<fs::path, std::string> found;
    for (const fs::path& entry : entries()) found[entry] = fs::is_regular_file(entry) ? read_file(entry) : "";
    return found;
}

void Trial::expect_unchanged(const std::map<fs::path, std::string>& before) const {
    const auto after = contents();
    const auto differs = [](const fs::path& entry, const char* how) {
        violated("nothing on disk to be made, changed or removed", printable(entry.string()) + " was " + how);
    };
    for (const auto& [entry, bytes] : after) {
        if (!before.contains(entry)) differs(entry, "made");
        if (before.at(entry) != bytes) differs(entry, "changed");
    }
    for (const auto& entry : before) {
        if (!after.contains(entry.first)) differs(entry.first, "removed");
    }
}

} // namespace cairn::conformance
