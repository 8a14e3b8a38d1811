// Takes parts out of an array. TileDB's own deletion of fragments needs the array to itself, so it is not used.
#pragma once

#include "tiledb/cells.hpp"
#include "tiledb/local_folder.hpp"

namespace cairn::tile {

class Remover {
public:
    Remover(const tiledb::Context& context, const std::string& uri, const std::optional<LocalFolder>& local)
        : context_(context), uri_(uri), local_(local), files_(context) {}

    /// In the order given.
    void remove(std::span<const parts::Part> parts, MaintenanceReport& report) const;
    /// Their commits go first, so that a kill leaves none without its fragment.
    void delete_fragments(const std::vector<std::string>& fragments) const;

private:
    std::string commits() const { return uri_ + '/' + std::string(commits_folder); }
    std::string commit_of(const std::string& fragment) const;
    std::map<parts::Key, std::uint32_t> separate_parts(const tiledb::FragmentInfo& fragments) const;
    std::uint64_t after_every_commit() const;
    void hide(const parts::Key& key) const;

    const tiledb::Context& context_;
    const std::string& uri_;
    const std::optional<LocalFolder>& local_;
    tiledb::VFS files_;
};

} // namespace cairn::tile
