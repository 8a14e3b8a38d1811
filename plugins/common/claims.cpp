#include "common/claims.hpp"

#include "common/posix.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cinttypes>

namespace cairn::common {

namespace {

constexpr std::string_view marker_prefix = "rewrite-";

std::string stem_of(FileId id) {
    std::array<char, 17> digits{};
    static_cast<void>(std::snprintf(digits.data(), digits.size(), "%016" PRIx64, id));
    return std::string(marker_prefix) + digits.data();
}

std::string name_of(const Claim& claim) {
    return stem_of(claim.output) + ".step" + std::to_string(claim.first_step) + '_' + std::to_string(claim.last_step) +
           ".claim";
}

std::string stop_of(FileId id) {
    return stem_of(id) + ".stop";
}

std::string void_of(FileId id) {
    return stem_of(id) + ".void";
}

void remove_verdicts(Markers& markers, FileId id) {
    markers.remove(stop_of(id));
    markers.remove(void_of(id));
}

void release(Markers& markers, const Claim& claim) {
    markers.remove(name_of(claim));
    remove_verdicts(markers, claim.output);
}

} // namespace

void FolderMarkers::put(const std::string& name) {
    posix::File::open(stem_ + name, O_RDONLY | O_CREAT).close();
}

bool FolderMarkers::has(const std::string& name) {
    // NFS may answer a stat from its cache, but not an open.
    return posix::File::open_if_present(stem_ + name, O_RDONLY).has_value();
}

void FolderMarkers::remove(const std::string& name) {
    posix::remove_file(stem_ + name);
}

void FolderMarkers::sync() {
    posix::sync_folder(folder_);
}

bool Claims::note(const std::string& name) {
    if (!name.starts_with(marker_prefix)) return false;
    Claim claim;
    // NOLINTNEXTLINE(cert-err34-c,cert-err33-c): what does not parse fails the comparisons below.
    std::sscanf(&name[marker_prefix.size()], "%" SCNx64 ".step%" SCNd64 "_%" SCNd64, &claim.output, &claim.first_step,
                &claim.last_step);
    if (name == name_of(claim)) open_[claim.output] = claim;
    else if (name == void_of(claim.output)) void_.insert(claim.output);
    else if (name != stop_of(claim.output)) return false;
    ids_.insert(claim.output);
    return true;
}

void Claims::sweep(Markers& markers) const {
    for (const auto& [id, claim] : open_) markers.remove(name_of(claim));
    for (const FileId id : ids_) remove_verdicts(markers, id);
}

Rewrite::Rewrite(Markers& markers, const Claim& claim, std::string location)
    : markers_(markers), claim_(claim), location_(std::move(location)) {
    markers_.put(name_of(claim_));
}

Rewrite::~Rewrite() {
    // A failed upload can still arrive, so its claim stays, as after a kill.
    if (!may_be_visible_) guarded([&] { release(markers_, claim_); });
}

void Rewrite::require_input(FileId id, bool is_replacement, const std::function<bool()>& is_there) const {
    // In this order, since a void file goes before its marker.
    if ((is_replacement && markers_.has(void_of(id))) || !is_there()) give_way();
}

void Rewrite::publish(const std::function<void()>& reveal, const std::function<void()>& withdraw) {
    may_be_visible_ = true;
    reveal();
    // In this order, since a sweep removes the claim first.
    const bool stands = !markers_.has(stop_of(claim_.output)) && markers_.has(name_of(claim_));
    if (!stands) withdraw();
    release(markers_, claim_);
    if (!stands) give_way();
}

void Rewrite::give_way() const {
    fail(io_error("rewrite files of " + location_ +
                  ": another process is pruning, compacting or repairing them; nothing is lost, so try again"));
}

void erase_for_good(Markers& markers, std::span<const Filter> filters, const std::string& location,
                    const std::function<ErasePass()>& pass) {
    constexpr int most_passes = 100;
    std::set<FileId> stopped;
    for (int passes = 0; passes < most_passes; ++passes) {
        const ErasePass seen = pass();
        std::erase_if(stopped, [&](FileId id) {
            if (seen.claims.open().contains(id)) return false;
            remove_verdicts(markers, id); // They may have come after that rewrite cleared up.
            return true;
        });

        bool is_settled = !seen.removed_any;
        for (const auto& [id, claim] : seen.claims.open()) {
            const auto overlaps = [&, &claim = claim](const Filter& filter) {
                return filter.first_step <= claim.last_step && claim.first_step <= filter.last_step;
            };
            if (seen.listed.contains(id) || seen.claims.is_void(id) || std::ranges::none_of(filters, overlaps))
                continue;
            is_settled = false;
            if (stopped.insert(id).second) {
                markers.put(stop_of(id));
            } else {
                // Its output was not there after the stop, so it will see the stop, and keep its inputs.
                markers.put(void_of(id));
                markers.sync();
            }
        }
        if (is_settled) return;
    }
    fail(io_error("erase from " + location +
                  ": other processes keep rewriting its files; try again when they are done"));
}

} // namespace cairn::common
