// The `tiered` plugin: a spool on local disk, in front of a backend that is slow or far away.
#include "common/at_exit.hpp"
#include "common/overlay.hpp"
#include "tiered/drain.hpp"

#include <cairn/plugin.hpp>

#include <filesystem>

namespace cairn::tiered {

namespace {

class TieredView final : public kit::View {
public:
    TieredView(Drain::Tiers tiers, segment::CursorPool& cursors) : tiers_(std::move(tiers)), cursors_(cursors) {}

    bool find(const Query& query, RecordSink& sink) override {
        const auto find_spooled = [&](RecordSink& into) {
            return tiers_.undrained &&
                   segment::CursorPool::Loan(cursors_)->find(tiers_.undrained->catalog, query, into);
        };
        const auto find_durable = [&](RecordSink& into) {
            const Result<void> found = tiers_.durable->find(query, into);
            if (!found && found.error().kind != BackendError::Kind::NotFound) found.value();
            return found.has_value();
        };
        std::optional<kit::Moment> spooled;
        common::PeekingSink(sink, [&](const kit::Moment& moment) {
            spooled = moment;
            return false;
        }).run(find_spooled);
        return common::find_unless_beaten(query, spooled, sink, find_durable) || (spooled && find_spooled(sink));
    }

    void close() override { tiers_.durable->close().value(); }

private:
    Drain::Tiers tiers_;
    segment::CursorPool& cursors_;
};

BackendTraits narrowed(const BackendTraits& declared, const BackendTraits& durable) {
    return {durable.location, Capabilities(declared.capabilities.bits & durable.capabilities.bits),
            Extensions(declared.extensions.bits & durable.extensions.bits),
            std::min(declared.max_payload, durable.max_payload)};
}

DrainSettings settings_from(const OpenContext& context, const RecordBackend& durable) {
    DrainSettings settings{context.text("path"), std::max<std::uint64_t>(context.size("backlog"), 1),
                           context.duration("drain_delay")};
    const auto resolved = [](const std::string& path) {
        std::error_code unreadable;
        const auto canonical = std::filesystem::weakly_canonical(path + "/.", unreadable);
        return unreadable ? path : (canonical / "").string();
    };
    const std::string spool = printable(settings.spool_path);
    if (resolved(spool).starts_with(resolved(durable.traits().location))) {
        fail(io_error("open " + spool + ": the spool must lie outside the durable store"));
    }
    return settings;
}

class TieredBackend final : public kit::Backend {
public:
    // Not relaxed_survives_kill: what a killed process had not drained is in its spool, where no Reader looks.
    static PluginInfo plugin_info() {
        return {.name = "tiered",
                .summary = "A spool on local disk that hides the latency of another backend",
                .capabilities = {Capability::persistent, Capability::atomic, Capability::checksummed,
                                 Capability::snapshot_readers, Capability::multi_process},
                .max_payload = std::uint64_t{1} << 40U,
                .options = {{.name = "path",
                             .type = OptionType::path,
                             .help = "The spool: a folder on a fast local disk",
                             .required = true},
                            {.name = "durable",
                             .type = OptionType::backend,
                             .help = "The backend that keeps the records, and answers lookups",
                             .required = true},
                            {.name = "backlog",
                             .type = OptionType::size,
                             .help = "A new Writer waits while this process has this much undrained",
                             .default_value = "1GiB"},
                            {.name = "drain_delay",
                             .type = OptionType::duration,
                             .help = "How long relaxed commits gather before they drain, unless a caller is waiting",
                             .default_value = "1s"}}};
    }

    explicit TieredBackend(const OpenContext& context) : TieredBackend(context, context.backend("durable")) {}

    Result<void> list(const Filter& filter, Payloads payloads, const RecordVisitor& visit) override {
        return caught_up().list(filter, payloads, visit);
    }

    Result<bool> exists() override {
        drain().make_store();
        return durable_.exists();
    }

    Result<void> refresh() override { return durable_.refresh(); }

    Result<void> verify(const RecordVisitor& on_record, const DamageVisitor& on_damage) override {
        return caught_up().verify(on_record, on_damage);
    }

    Result<MaintenanceReport> erase(std::span<const Filter> filters, Writers writers) override {
        const auto lock = lock_for_change("erase from");
        // That event keeps its file, and with it the erased versions, which would show until it has drained.
        event_must_drain_ = drain().in_event();
        return caught_up().erase(filters, writers);
    }

    Result<MaintenanceReport> compact(Writers writers) override {
        const auto lock = lock_for_change("compact");
        return caught_up().compact(writers);
    }

    Result<MaintenanceReport> repair(Writers writers, RepairMode mode, const DamageVisitor& on_damage) override {
        const auto lock = lock_writing();
        return caught_up().repair(writers, mode, on_damage);
    }

private:
    TieredBackend(const OpenContext& context, const std::shared_ptr<RecordBackend>& durable)
        : Backend(context, narrowed(context.traits(), durable->traits())), durable_(*durable),
          drain_(new Drain(settings_from(context, *durable), durable, context.log())) {}

    Drain& drain() const {
        drain_.get_deleter().require(location());
        return *drain_;
    }

    RecordBackend& caught_up() const {
        drain().flush();
        return durable_;
    }

    void begin_event() override {
        drain().begin_event();
        if (!std::exchange(has_written_, true)) finalize_at_exit(weak_from_this(), log());
    }

    void write_record(const RecordView& record) override { drain().add(record); }
    void discard_event() override { drain().discard(); }

    void commit_event(Durability durability) override {
        drain().commit();
        if (std::exchange(event_must_drain_, false) || durability == Durability::strict) drain().flush();
    }

    void make_durable() override {
        if (!drain_.get_deleter().is_another()) drain_->flush();
    }

    std::unique_ptr<kit::View> open_view() override {
        return std::make_unique<TieredView>(drain().open_tiers(), drain().cursors());
    }

    RecordBackend& durable_; // The drain owns it.
    ProcessLocal<Drain> drain_;
    bool has_written_ = false;
    bool event_must_drain_ = false;
};

} // namespace

} // namespace cairn::tiered

CAIRN_EXPORT_PLUGIN(cairn::tiered::TieredBackend)
