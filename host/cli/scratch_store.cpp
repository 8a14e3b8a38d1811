#include "scratch_store.hpp"

#include "../src/path_text.hpp"
#include "store.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <random>

namespace cairn::cli {

namespace fs = std::filesystem;

namespace {

fs::path nearest_folder(fs::path path) {
    while (!fs::is_directory(path)) path = path.parent_path();
    return path;
}

/// Beside the store's prefix, or inside a bare bucket.
std::string sibling_url(std::string url, const std::string& name) {
    // Behind one of these a new ending could still name the real store, which would then be emptied.
    if (url.find_first_of("?#") != std::string::npos) {
        throw UsageError("a scratch store cannot be put beside " + quote(url) + ", since it has a ? or a #");
    }
    while (url.ends_with('/')) url.pop_back();
    const bool has_prefix = url.find('/', url.find("://") + 3) != std::string::npos;
    return url + (has_prefix ? '-' : '/') + name;
}

} // namespace

ScratchStore::ScratchStore(std::string_view store)
    : name_("cairn-bench-" + std::to_string(std::random_device{}()) + std::to_string(::getpid())),
      config_(loaded(load_config(store, {.scratch = name_})).backend) {
    relocate(config_);
}

ScratchStore::~ScratchStore() {
    const auto warn_on_failure = [&](const auto& removal) {
        if (const auto removed = guarded(removal); !removed) {
            guarded([&] { warn("could not remove the scratch store " + name_ + ": " + removed.error().message); });
        }
    };
    warn_on_failure([&] {
        const Filter everything;
        const auto backend = remote_ ? open() : nullptr;
        if (backend && backend->exists().value()) backend->erase({&everything, 1}, Writers::stopped).value();
    });
    for (const fs::path& folder : folders_) warn_on_failure([&] { fs::remove_all(folder); });
}

void ScratchStore::relocate(BackendConfig& config) {
    for (BackendConfig& child : config.children) relocate(child);
    const std::string location = config.location();
    if (location.empty() && (config.plugin.table->capabilities & CAIRN_PERSISTENT) == 0) return;
    const auto path = std::ranges::find(config.values, "path", &OptionValue::name);
    const bool is_url = host::is_url(location);
    if (path == config.values.end() || !(is_url || location.starts_with('/'))) {
        throw UsageError("the plugin " + quote(config.plugin.table->name) + " has no 'path' to put a scratch store by");
    }
    if (is_url) {
        remote_ = true;
        path->text = sibling_url(location, name_);
        return;
    }
    // Hidden, since it may lie inside the real store's folder, which can be a mount of its own.
    folders_.push_back(nearest_folder(location) / ("." + name_));
    path->text = (folders_.back() / ("store-" + std::to_string(folders_.size()))).string();
    if (path->type == CAIRN_OPTION_FILES) path->detail = host::escape_for_glob(path->text);
}

std::shared_ptr<RecordBackend> ScratchStore::open() const {
    return open_backend(config_).value();
}

bool ScratchStore::evict() const {
    bool found = false;
    for (const fs::path& folder : folders_) {
        if (!fs::exists(folder)) continue;
        for (const auto& entry : fs::recursive_directory_iterator(folder)) {
            if (!entry.is_regular_file()) continue;
            const int file = ::open(entry.path().c_str(), O_RDONLY | O_CLOEXEC);
            if (file < 0) fail_from_errno("open", entry.path().string());
            ::posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
            ::close(file);
            found = true;
        }
    }
    return found && !remote_;
}

} // namespace cairn::cli
