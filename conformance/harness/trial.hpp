// What a check is, and what it is given.
#pragma once

#include "harness/expect.hpp"
#include "harness/faults.hpp"
#include "harness/process.hpp"
#include "harness/subject.hpp"

#include <chrono>
#include <map>

namespace cairn::conformance {

/// One fresh store, which does not exist yet.
class Trial {
public:
    Trial(std::string subject, Profile profile, std::string scratch, std::uint64_t seed,
          std::chrono::steady_clock::time_point deadline);

    const BackendTraits& traits() const { return profile_.traits; }
    bool has(Capability capability) const { return traits().capabilities.has(capability); }
    bool has(Extension extension) const { return traits().extensions.has(extension); }
    const std::string& scratch() const { return scratch_; }
    std::uint64_t seed() const { return seed_; }
    std::chrono::steady_clock::duration time_left() const { return deadline_ - std::chrono::steady_clock::now(); }

    // These load the plugin, after which this process cannot fork.
    BackendConfig config() const;
    Result<Backend> try_open(Access access = Access::read_write) const;
    Backend open(Access access = Access::read_write) const;
    /// Opened, and with `records` committed.
    Backend open_with(const Records& records) const;
    /// Opens it, commits `records`, finalizes and lets go.
    void fill(const Records& records) const;

    /// One more fresh store, with `suffix` at the end of its name.
    Trial another(const std::string& suffix = {}) const;
    /// The value of `{{scratch}}` for this store and each one made by `another`, in any process.
    std::vector<std::string> all_scratches() const;

    /// The store's local files and folders.
    std::vector<std::filesystem::path> entries() const { return profile_.places.entries(scratch_); }
    /// Its files that have bytes in them. Skips the check if there are none.
    std::vector<std::filesystem::path> files() const;
    /// Each entry with its bytes. Equal results mean that nothing was changed or made.
    std::map<std::filesystem::path, std::string> contents() const;
    void expect_unchanged(const std::map<std::filesystem::path, std::string>& before) const;

private:
    struct Others {
        std::atomic<std::size_t> count = 0;
        std::array<FixedText<100>, 500> scratches;
    };

    std::string subject_;
    Profile profile_;
    std::string scratch_;
    std::uint64_t seed_;
    std::chrono::steady_clock::time_point deadline_;
    std::shared_ptr<Others> others_ = make_shared_across_fork<Others>();
};

/// What a backend has to declare for a check to apply to it.
struct Needs {
    Capabilities capabilities = {};
    Extensions extensions = {};
    bool local_files = false; ///< The check reaches into the store's files.
};

struct Check {
    const char* name;
    const char* demand; ///< What a backend has to do, as one sentence.
    Needs needs;
    void (*run)(const Trial&);
};

/// The checks of one rule. A check's full name is `name.check`.
struct Group {
    const char* name;
    const char* rule;
    std::vector<Check> checks;
};

inline constexpr Needs any_backend{};
inline constexpr Needs persistent{.capabilities = {Capability::persistent}};
inline constexpr Needs on_disk{.capabilities = {Capability::persistent}, .local_files = true};

constexpr Needs with(Capability capability, Needs needs = {}) {
    needs.capabilities.set(capability, true);
    return needs;
}
constexpr Needs with(Extension extension, Needs needs = {}) {
    needs.extensions.set(extension, true);
    return needs;
}

} // namespace cairn::conformance
