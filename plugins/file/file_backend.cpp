// The `file` plugin: a folder in which each process appends to segments of its own, with no locks.
#include "common/segment/backend.hpp"
#include "file/cache_trail.hpp"
#include "file/folder.hpp"
#include "file/open_segment.hpp"

namespace cairn::file {

namespace {

using segment::SegmentName;
using segment::SharedSegment;

segment::Settings settings_from(const OpenContext& context) {
    return {context.size("segment_size"), segment::codec_named(context.text("compression")),
            context.flag("helper_thread") && has_spare_core()};
}

class FileBackend final : public segment::SegmentBackend {
public:
    static PluginInfo plugin_info() {
        return {
            .name = "file",
            .summary = "A folder of checksummed segments that any number of ranks share",
            .capabilities = {Capability::persistent, Capability::atomic, Capability::relaxed_survives_kill,
                             Capability::checksummed, Capability::snapshot_readers, Capability::multi_process},
            .max_payload = std::uint64_t{1} << 40U,
            .options = {
                {.name = "path", .type = OptionType::path, .help = "The store's folder", .required = true},
                {.name = "compression",
                 .type = OptionType::choice,
                 .help = "How new segments are compressed; any kind can be read",
                 .default_value = "none",
                 .choices = "none|zstd|lz4"},
                {.name = "segment_size",
                 .type = OptionType::size,
                 .help = "A segment is sealed, between events, once it holds this much",
                 .default_value = "256MiB"},
                {.name = "read_cache",
                 .type = OptionType::size,
                 .help = "Memory for restoring small records out of order; freed by the first Writer and by finalize",
                 .default_value = "128MiB"},
                {.name = "helper_thread",
                 .type = OptionType::boolean,
                 .help = "Read ahead and write behind on a second thread, where the process has a second core",
                 .default_value = "true"}}};
    }

    explicit FileBackend(const OpenContext& context) : FileBackend(context, settings_from(context)) {}

    Result<void> refresh() override {
        {
            const auto lock = lock_writing();
            leave_inherited_segment(); // A listing passes over it for as long as it counts as this backend's.
        }
        return SegmentBackend::refresh();
    }

private:
    FileBackend(const OpenContext& context, const segment::Settings& settings)
        : SegmentBackend(context,
                         std::make_unique<Folder>(context.text("path"), settings.helped, context.size("read_cache")),
                         settings) {}

    const Folder& folder() const { return static_cast<const Folder&>(volume()); }

    void begin_event() override {
        if (!store_made_) {
            survey_for_writing();
            folder().make_store();
            store_made_ = true;
            release_readings();
        }
        leave_inherited_segment();
        event_is_inherited_ = false;
        if (open_ && (open_->committed_size() >= settings().segment_size || is_outranked(open_->name()))) seal_own();
    }

    void write_record(const RecordView& record) override {
        refuse_inherited_event();
        if (!open_) open_ = std::make_unique<OpenSegment>(folder().path(), next_name(), settings().helped);
        open_->add(record);
        trail_.follow(open_->file(), record.time_step);
    }

    void commit_event(Durability durability) override {
        refuse_inherited_event();
        if (open_) open_->commit(durability);
        note_commit();
    }

    void discard_event() override {
        leave_inherited_segment();
        if (!open_) return;
        if (!open_->has_commits()) return open_.reset();
        const Result<bool> can_continue = guarded([&] { return open_->discard(); });
        if (can_continue.value_or(false)) return;
        // The caller has seen this event fail. Only a threat to earlier commits is still news.
        if (!can_continue || !guarded([&] { seal(); })) retire_unsealed().value();
    }

    void make_durable() override {
        release_readings();
        leave_inherited_segment();
        if (open_ && open_->in_event()) open_->sync();
        else seal_own();
    }

    std::vector<SharedSegment> own_segments() override {
        return open_ ? open_->indexed(sources()) : std::vector<SharedSegment>{};
    }

    bool is_own(const SegmentName& name) const override { return open_ && open_->name().seed() == name.seed(); }

    void seal_own() override {
        leave_inherited_segment();
        if (!open_ || open_->in_event()) return;
        if (auto sealed = guarded([&] { seal(); }); !sealed) {
            defer(std::move(sealed.error()));
            retire_unsealed();
        }
    }

    void seal() {
        adopt(std::make_shared<segment::Segment>(sources(), open_->seal()));
        trail_.leave(open_->file());
        open_.reset();
    }

    /// Gives up on a segment that cannot be sealed. Readers recover it as they would after a kill.
    /// The result says whether its commits are durable.
    Result<void> retire_unsealed() {
        const std::unique_ptr<OpenSegment> retired = std::move(open_);
        if (!guarded([&] { adopt(retired->indexed_whole(sources())); })) forget_listing();
        return guarded([&] { retired->sync(); });
    }

    /// After a fork the parent goes on with the open segment, and the child starts its own.
    void leave_inherited_segment() {
        if (!open_ || !open_->file().is_inherited()) return;
        event_is_inherited_ = open_->in_event();
        open_.reset();
        forget_listing();
    }

    void refuse_inherited_event() {
        leave_inherited_segment();
        if (event_is_inherited_) fail(inherited_writer(location()));
    }

    bool store_made_ = false;
    bool event_is_inherited_ = false;
    std::unique_ptr<OpenSegment> open_;
    CacheTrail trail_;
};

} // namespace

} // namespace cairn::file

CAIRN_EXPORT_PLUGIN(cairn::file::FileBackend)
