// A throwaway store on the same storage, and with the same options, as a real one.
#pragma once

#include <cairn/config.hpp>

#include <filesystem>

namespace cairn::cli {

/// It never opens the real store. All that it made goes when it does.
class ScratchStore {
public:
    explicit ScratchStore(std::string_view store);
    ~ScratchStore();
    ScratchStore(const ScratchStore&) = delete;
    ScratchStore& operator=(const ScratchStore&) = delete;

    std::shared_ptr<RecordBackend> open() const;
    /// Drops its local files from the page cache. False if it has none.
    bool evict() const;

private:
    void relocate(BackendConfig& config);

    std::string name_;
    BackendConfig config_;
    std::vector<std::filesystem::path> folders_;
    bool remote_ = false;
};

} // namespace cairn::cli
