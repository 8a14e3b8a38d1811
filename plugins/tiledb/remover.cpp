#include "tiledb/remover.hpp"

#include <chrono>
#include <cstdlib>

namespace cairn::tile {

std::string Remover::commit_of(const std::string& fragment) const {
    return commits() + fragment.substr(fragment.rfind('/')) + std::string(commit_suffix);
}

void Remover::delete_fragments(const std::vector<std::string>& fragments) const {
    if (local_) return local_->remove_fragments(fragments);
    for (const std::string& fragment : fragments) {
        if (files_.is_file(commit_of(fragment))) files_.remove_file(commit_of(fragment));
    }
    for (const std::string& fragment : fragments) {
        if (files_.is_dir(fragment)) files_.remove_dir(fragment);
    }
}

/// The fragment of each part that has one to itself, with a commit file of its own.
std::map<parts::Key, std::uint32_t> Remover::separate_parts(const tiledb::FragmentInfo& fragments) const {
    const std::vector<std::string> names = files_.ls(commits());
    const auto merges_commits = [](const std::string& name) { return name.ends_with(merged_commits_suffix); };
    if (names.empty() || fragments.to_vacuum_num() > 0 || std::ranges::any_of(names, merges_commits)) return {};

    std::map<parts::Key, std::uint32_t> fragment_of;
    for (std::uint32_t fragment = 0; fragment < fragments.fragment_num(); ++fragment) {
        if (const auto key = only_part_of(fragments, fragment)) fragment_of[*key] = fragment;
    }
    return fragment_of;
}

/// A deletion hides only what is stamped before it, and another node's clock may be ahead.
std::uint64_t Remover::after_every_commit() const {
    std::uint64_t latest = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
    for (const std::string& commit : files_.ls(commits())) {
        // Names start with __FIRST_LAST_, in milliseconds.
        const std::size_t last = commit.find('_', commit.rfind("/__") + 3) + 1;
        latest = std::max<std::uint64_t>(latest, std::strtoull(&commit[last], nullptr, 10));
    }
    return latest + 1;
}

void Remover::hide(const parts::Key& key) const {
    const auto delete_in = [&](const std::string& array) {
        delete_cells(context_, *open_array(context_, array, TILEDB_DELETE, after_every_commit()), key);
    };
    if (!local_) return delete_in(uri_);
    // A deletion that is cut short would keep the array from opening.
    const DraftFolder draft(uri_);
    local_->prepare(draft);
    delete_in(draft.path());
    local_->adopt_commits(draft);
}

void Remover::remove(std::span<const parts::Part> parts, MaintenanceReport& report) const {
    const tiledb::FragmentInfo fragments(context_, uri_);
    fragments.load();
    const std::map<parts::Key, std::uint32_t> fragment_of = separate_parts(fragments);
    std::vector<std::string> doomed;
    for (const parts::Part& part : parts) {
        if (const auto own = fragment_of.find(part.key); own != fragment_of.end()) {
            doomed.push_back(fragments.fragment_uri(own->second));
            ++report.files_removed;
            report.bytes_removed += fragments.fragment_size(own->second);
        } else if (has_part(context_, *open_array(context_, uri_, TILEDB_READ, end_of_time), part.key)) {
            // TileDB's own tools have merged it with others. They free its space when they next do so.
            delete_fragments(std::exchange(doomed, {}));
            hide(part.key);
        }
    }
    delete_fragments(doomed);
}

} // namespace cairn::tile
