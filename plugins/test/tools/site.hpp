// The backends under test, a place for a store of each, and how hard to try.
#pragma once

#include "image.hpp"
#include "support/files.hpp"

#include <cairn/config.hpp>

#include <vector>

namespace cairn::faults {

using Backend = std::shared_ptr<RecordBackend>;
using Kind = BackendError::Kind;

/// CAIRN_FAULT_EFFORT: 1 by default, and more in the soak.
std::size_t effort();
/// CAIRN_FAULT_SEED: 1 by default.
std::uint64_t seed();
/// Prints one line of what was tried.
void tally(const std::string& subject, std::size_t count, std::string_view what);

/// Throws unless `holds`. Unlike an assertion it works in a forked child, and ends a sweep at its first failure.
void demand(bool holds, std::string_view what);
/// The same for a failure, which has to be of the kind `allowed`.
void demand_kind(const BackendError& error, Kind allowed);

struct Subject {
    std::string name;    ///< The plugin, then a dot and the variant.
    std::string options; ///< In JSON.

    std::string plugin() const { return name.substr(0, name.find('.')); }
    /// It makes thousands of calls where others make dozens, so that only a sample can be tried.
    bool is_slow() const { return name == "tiledb"; }
};

/// Each variant of these plugins, if it is built and CAIRN_FAULT_SUBJECT is unset or has its name.
std::vector<Subject> subjects(const std::vector<std::string>& plugins);

/// A store that does not exist yet, two folders below `root`.
class Site {
public:
    explicit Site(const Subject& subject);

    const Subject& subject() const { return subject_; }
    std::filesystem::path root() const { return folder_.path() / "root"; }
    Result<Backend> open(Access access = Access::read_write) const { return open_backend(config_, access); }
    bool has(Capability capability) const { return Capabilities(config_.plugin.table->capabilities).has(capability); }

private:
    Subject subject_;
    test::TempFolder folder_;
    BackendConfig config_;
};

/// A record whose time and payload follow from the rest. Half of the payload compresses.
Record made_record(const std::string& id, std::int64_t step, std::size_t size);
/// Flips a bit in the payload of a made record, and returns the file that it is in.
const std::string& damage_payload(Image& image, const Record& record);
Result<void> save(RecordBackend& backend, const std::vector<Record>& records, Durability durability);

} // namespace cairn::faults
