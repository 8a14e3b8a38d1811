// A store that lives as long as its backend: for tests, and as the model of what every other backend must answer.
#include "common/catalog.hpp"

#include <cairn/plugin.hpp>

namespace cairn::memory {
namespace {

struct Payload {
    std::shared_ptr<const std::vector<char>> bytes; // Shared, so that erase copies none.
    std::uint64_t size = 0;
};
using Catalog = common::Catalog<Payload>;

StoredRecord whole(const Catalog::Version& version) {
    StoredRecord record = version.record;
    record.payload = *version.place.bytes;
    return record;
}

struct Snapshot final : kit::View {
    std::shared_ptr<Catalog> catalog = std::make_shared<Catalog>();
    Catalog::Limit limit = 0;

    bool find(const Query& query, RecordSink& sink) override {
        const auto found = catalog->find(query, limit);
        if (found) sink.begin(whole(*found));
        return found.has_value();
    }
};

class MemoryBackend final : public kit::Backend {
public:
    static PluginInfo plugin_info() {
        return {.name = "memory",
                .summary = "Keeps records in this process's memory, until the backend is dropped",
                .capabilities = {Capability::atomic, Capability::snapshot_readers}};
    }

    explicit MemoryBackend(const OpenContext& context) : Backend(context) {}

    Result<void> list(const Filter& filter, Payloads payloads, const RecordVisitor& visit) override {
        const Snapshot seen = snapshot();
        seen.catalog->each(filter, seen.limit, [&](const Catalog::Version& version) {
            return visit(payloads == Payloads::read ? whole(version) : version.record);
        });
        return {};
    }

    Result<bool> exists() override {
        const std::lock_guard lock(mutex_);
        return made_;
    }

    Result<void> refresh() override { return {}; }

    Result<void> verify(const RecordVisitor& on_record, const DamageVisitor& /*on_damage*/) override {
        return list({}, Payloads::skip, on_record);
    }

    Result<MaintenanceReport> erase(std::span<const Filter> filters, Writers /*writers*/) override {
        const auto no_commits = lock_for_change("erase from");
        const Snapshot before = snapshot();
        Snapshot after;
        MaintenanceReport report;
        after.limit = after.catalog->extend([&](const auto& add) {
            before.catalog->each({}, before.limit, [&](const Catalog::Version& version) {
                if (common::passes_any(filters, version.record)) report.bytes_removed += version.place.size;
                else add(version.record.id, kit::moment_of(version.record), version.place);
                return true;
            });
        });
        const std::lock_guard lock(mutex_);
        current_ = after;
        return report;
    }

private:
    struct Staged {
        std::string id;
        kit::Moment moment;
        Payload payload;
    };

    void begin_event() override {
        const std::lock_guard lock(mutex_);
        made_ = true;
    }

    void write_record(const RecordView& record) override {
        auto bytes = std::make_shared<const std::vector<char>>(record.payload.begin(), record.payload.end());
        event_.push_back({std::string(record.id), kit::moment_of(record), {std::move(bytes), record.payload.size()}});
    }

    void commit_event(Durability /*durability*/) override {
        const Catalog::Limit limit = current_.catalog->extend([&](const auto& add) {
            for (Staged& staged : event_) add(staged.id, staged.moment, std::move(staged.payload));
        });
        event_.clear();
        const std::lock_guard lock(mutex_);
        current_.limit = limit;
    }

    void discard_event() override { event_.clear(); }
    void make_durable() override {}
    std::unique_ptr<kit::View> open_view() override { return std::make_unique<Snapshot>(snapshot()); }

    Snapshot snapshot() {
        const std::lock_guard lock(mutex_);
        if (!made_) fail(io_error("read from " + location() + ": there is no store, since nothing has been written"));
        return current_;
    }

    std::vector<Staged> event_;
    std::mutex mutex_;
    bool made_ = false;
    Snapshot current_;
};

} // namespace
} // namespace cairn::memory

CAIRN_EXPORT_PLUGIN(cairn::memory::MemoryBackend)
