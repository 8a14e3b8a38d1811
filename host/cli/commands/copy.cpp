#include "../inventory.hpp"
#include "../snapshot_report.hpp"
#include "../store.hpp"

namespace cairn::cli {
namespace {

/// Writes to a store the records that it lacks, in large events.
class Copier {
public:
    explicit Copier(RecordBackend& target) : target_(target) {
        if (target.supports(Extension::exists) && !target.exists().value()) return;
        if (!target.supports(Extension::list)) {
            warn(target.traits().location + " cannot list its records, so all are written, even those that it has");
            return;
        }
        // Without `exists`, only a store that has been made can be told from one that cannot be read.
        if (!target.supports(Extension::exists)) commit();
        auto whole = held_.read(target, "reading the target");
        if (!whole) whole.error().message += "; nothing was copied, since the target is damaged";
        whole.value();
        target_exists_ = true;
    }

    /// Makes `record` durable ahead of all that is added, uncounted. False if the target already has it.
    bool announce(const RecordView& record) {
        bool present = false;
        const auto note = [&](const StoredRecord& /*found*/) { return present = true; };
        if (target_exists_) target_.list(snapshot_key_of(record).filter(record.id), Payloads::skip, note).value();
        has_durable_record_ = true;
        if (present) return false;
        writer().write(record).value();
        finish();
        return true;
    }

    void add(const RecordView& record) {
        const Inventory::Match match = held_.match(record);
        if (match == Inventory::Match::same) {
            has_durable_record_ = true;
            ++skipped_;
            return;
        }
        writer().write(record).value();
        held_.note_written(record);
        ++copied_;
        copied_bytes_ += record.payload.size();
        if (match == Inventory::Match::other_payload && ++replaced_ <= most_named) {
            warn("the target had other bytes for " + format_version(record) + "; the source's now win");
        }
        event_bytes_ += record_overhead + record.id.size() + record.payload.size();
        // A restore may start afresh from a target with no record, so that state must not last.
        if (!std::exchange(has_durable_record_, true)) finish();
        else if (event_bytes_ >= event_size) commit();
    }

    void finish() {
        if (writer_ || (!target_exists_ && copied_ == 0)) commit();
        finalize(target_);
    }

    std::string summary() const {
        return "copied " + count_of(copied_, "record") + ", " + format_size(copied_bytes_) +
               (replaced_ > 0 ? "; " + std::to_string(replaced_) + " replaced other bytes" : "") +
               (skipped_ > 0 ? "; " + std::to_string(skipped_) + " already there" : "");
    }

private:
    // A backend may hold an event in memory until it is committed.
    static constexpr std::uint64_t event_size = std::uint64_t{32} << 20U;
    static constexpr std::uint64_t record_overhead = 64;
    static constexpr std::uint64_t most_named = 10;

    Writer& writer() {
        // The Writer's epoch is 0, so that a record whose own is 0 keeps it.
        if (!writer_) writer_ = target_.writer({}, Durability::relaxed).value();
        return *writer_;
    }

    void commit() {
        writer().commit().value();
        writer_.reset();
        event_bytes_ = 0;
    }

    RecordBackend& target_;
    Inventory held_;
    bool target_exists_ = false;
    bool has_durable_record_ = false;
    std::unique_ptr<Writer> writer_;
    std::uint64_t event_bytes_ = 0;
    std::uint64_t copied_ = 0;
    std::uint64_t copied_bytes_ = 0;
    std::uint64_t replaced_ = 0;
    std::uint64_t skipped_ = 0;
};

Exit run_copy(const Arguments& arguments) {
    const auto source = open_store(arguments, Access::read_only, "FROM");
    const auto target = open_store(arguments, Access::read_write, "TO");
    // Fixes what the source shows before anything is written, since the two may share files.
    const auto first_look = source->reader();
    if (!first_look && first_look.error().kind != BackendError::Kind::Corrupted) fail(Failure(first_look.error()));

    Copier copier(*target);
    const std::optional<Record> evidence = evidence_of_snapshots(*source);
    const bool has_promised = evidence && copier.announce(*evidence) && manifest::vouches(evidence->id);
    Progress progress("copying");
    ManifestGate gate;
    const auto whole = walk(*source, {}, Payloads::read, progress, [&](const StoredRecord& record) {
        if (!gate.holds(record)) copier.add(record);
    });
    if (whole || progress.records() > 0) copier.finish();
    if (const std::vector<Record> manifests = gate.release(*source); !manifests.empty()) {
        for (const Record& record : manifests) copier.add(record);
        copier.finish();
    }
    if (has_promised && gate.left_out(*evidence) && target->supports(Extension::erase)) {
        set_aside(*target, {*evidence}, Writers::may_be_running);
    }
    print_line(copier.summary());
    warn_unless_persistent(*target);
    whole.value();
    gate.verdict().value();
    return Exit::fine;
}

} // namespace

Command copy_command() {
    return {"copy",
            "Copy records from any store to any other",
            R"(Adds the versions that TO lacks, with every field unchanged, so a second run adds nothing and an
interrupted one can be repeated. Where TO has other bytes for the same version, those of FROM win.
If FROM is damaged it copies what is whole, then exits with 4. If TO is damaged it copies nothing.
Manifests go last, and those of a snapshot that has lost records are left out. Until they are there,
a restore from TO fails.

Examples:
  cairn copy ngsr:'run/*.ngsr' file:checkpoints
  cairn copy run.json ngsr:for-ngen.ngsr)",
            {required("FROM", "The store to read"), required("TO", "The store to add to; it is created if need be")},
            run_copy};
}

} // namespace cairn::cli
