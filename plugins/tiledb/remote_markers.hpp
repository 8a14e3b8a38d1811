// The markers of an array at a URI. TileDB's errors pass through.
#pragma once

#include "common/claims.hpp"
#include "tiledb/local_folder.hpp"

#include <tiledb/tiledb>

namespace cairn::tile {

class RemoteMarkers final : public common::Markers {
public:
    RemoteMarkers(const tiledb::Context& context, std::string array) : files_(context), array_(std::move(array)) {}

    void put(const std::string& name) override {
        files_.create_dir(array_); // With mem://, each VFS has files of its own.
        files_.touch(uri_of(name));
    }

    bool has(const std::string& name) override { return files_.is_file(uri_of(name)); }

    void remove(const std::string& name) override {
        if (has(name)) files_.remove_file(uri_of(name));
    }

    void sync() override {}

private:
    std::string uri_of(const std::string& name) const { return array_ + '/' + hidden_prefix + name; }

    tiledb::VFS files_;
    std::string array_;
};

} // namespace cairn::tile
