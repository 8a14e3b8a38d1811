#include "snapshot_config.hpp"

#include <cairn/coordinator.hpp>

namespace cairn {
namespace {

/// A backend that takes one writing process serves several ranks only if each writes to a place of its own.
void refuse_shared_writing(const detail::Collective& group, const BackendConfig& config, const RecordBackend& backend) {
    const auto place = static_cast<std::int64_t>(std::hash<std::string>{}(config.location()));
    const bool shared = group.from(0, place) == place && !group.leads();
    group.together([&] {
        if (!shared || backend.traits().capabilities.has(Capability::multi_process)) return;
        fail(io_error(backend.traits().location + " takes one writing process, and this run has " +
                      std::to_string(group.size()) + "; a backend with a file for each needs {{rank}} in its path"));
    });
}

} // namespace

Result<std::unique_ptr<SnapshotCoordinator>> open_coordinator(const Config& config, Ranks ranks) {
    return guarded([&] {
        std::unique_ptr<SnapshotCoordinator> coordinator;
        std::shared_ptr<RecordBackend> backend;
        const detail::Collective group(ranks);
        group.together([&] {
            host::check_start_fresh(config).value();
            SnapshotOptions options{config.save, config.restore, write_log};
            if (config.restore_backend) {
                options.restore.backend = open_backend(*config.restore_backend, Access::read_only).value();
            }
            backend = open_backend(config.backend).value();
            check_snapshot_support(*backend, options).value();
            coordinator = std::make_unique<SnapshotCoordinator>(backend, std::move(options), ranks);
        });
        refuse_shared_writing(group, config.backend, *backend);
        return coordinator;
    });
}

Result<std::unique_ptr<SnapshotCoordinator>> open_coordinator(std::string_view store, Ranks ranks,
                                                              const std::function<void(Config&)>& adjust) {
    return guarded([&] {
        LoadOptions tokens;
        if (ranks.size > 1) tokens.rank = ranks.rank;
        Config config;
        detail::Collective(ranks).together([&] {
            config = load_config(store, tokens).value();
            if (adjust) adjust(config);
        });
        return open_coordinator(config, std::move(ranks));
    });
}

} // namespace cairn
