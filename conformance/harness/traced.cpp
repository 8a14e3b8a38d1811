#include "harness/traced.hpp"

#include "harness/board.hpp"
#include "harness/show.hpp"

namespace cairn::conformance {
namespace {

/// A handle that notes each use, and its release.
template <class Pointer> class Noted {
public:
    Noted(Pointer inner, std::string name) : inner_(std::move(inner)), name_(std::move(name)) {}
    Noted(const Noted&) = delete;
    Noted& operator=(const Noted&) = delete;
    ~Noted() { note("release " + name_); }

    auto& operator()(const std::string& call) const {
        note(name_ + "." + call);
        return *inner_;
    }
    const auto& unnoted() const { return *inner_; }

private:
    Pointer inner_;
    std::string name_;
};

class TracedWriter final : public Writer {
public:
    TracedWriter(std::unique_ptr<Writer> inner, std::string name) : use_(std::move(inner), std::move(name)) {}

    Result<void> write(RecordView record) override { return use_("write(" + show(record) + ")").write(record); }
    Result<void> commit() override { return use_("commit()").commit(); }
    void discard() noexcept override { use_("discard()").discard(); }

private:
    Noted<std::unique_ptr<Writer>> use_;
};

class TracedReader final : public Reader {
public:
    TracedReader(std::unique_ptr<Reader> inner, std::string name) : use_(std::move(inner), std::move(name)) {}

    Result<void> find(const Query& query, RecordSink& sink) override { return use_(show(query)).find(query, sink); }
    Result<void> close() override { return use_("close()").close(); }

private:
    Noted<std::unique_ptr<Reader>> use_;
};

class TracedBackend final : public RecordBackend {
public:
    explicit TracedBackend(std::shared_ptr<RecordBackend> inner) : use_(std::move(inner), "backend") {}

    Result<std::unique_ptr<Writer>> writer(std::chrono::system_clock::time_point epoch,
                                           Durability durability) override {
        const std::string name = "writer" + std::to_string(++writers_);
        const std::string seconds = std::to_string(std::chrono::system_clock::to_time_t(epoch));
        auto opened =
            use_("writer(epoch " + seconds + ", " + show(durability) + ") as " + name).writer(epoch, durability);
        if (!opened) return opened;
        return std::make_unique<TracedWriter>(std::move(*opened), name);
    }

    Result<std::unique_ptr<Reader>> reader(IdPredicate scope) override {
        const std::string name = "reader" + std::to_string(++readers_);
        const std::string call = (scope ? "reader(a scope) as " : "reader() as ") + name;
        auto opened = use_(call).reader(std::move(scope));
        if (!opened) return opened;
        return std::make_unique<TracedReader>(std::move(*opened), name);
    }

    FinalizeResult finalize() override { return use_("finalize()").finalize(); }
    const BackendTraits& traits() const override { return use_.unnoted().traits(); }

    Result<void> list(const Filter& filter, Payloads payloads, const RecordVisitor& visit) override {
        return use_("list(" + show(filter) + (payloads == Payloads::read ? ", with payloads)" : ", without payloads)"))
            .list(filter, payloads, visit);
    }
    Result<bool> exists() override { return use_("exists()").exists(); }
    Result<void> refresh() override { return use_("refresh()").refresh(); }
    Result<void> verify(const RecordVisitor& on_record, const DamageVisitor& on_damage) override {
        return use_("verify()").verify(on_record, on_damage);
    }
    Result<MaintenanceReport> erase(std::span<const Filter> filters, Writers writers) override {
        std::string call = "erase(";
        for (const Filter& filter : filters) call += show(filter) + ", ";
        return use_(call + describe(writers)).erase(filters, writers);
    }
    Result<MaintenanceReport> compact(Writers writers) override {
        return use_("compact(" + describe(writers)).compact(writers);
    }
    Result<MaintenanceReport> repair(Writers writers, RepairMode mode, const DamageVisitor& on_damage) override {
        const std::string call = mode == RepairMode::dry_run ? "repair(dry run, " : "repair(";
        return use_(call + describe(writers)).repair(writers, mode, on_damage);
    }

private:
    static std::string describe(Writers writers) {
        return writers == Writers::stopped ? "writers stopped)" : "writers may be running)";
    }

    Noted<std::shared_ptr<RecordBackend>> use_;
    std::atomic<int> writers_ = 0;
    std::atomic<int> readers_ = 0;
};

} // namespace

std::shared_ptr<RecordBackend> traced(std::shared_ptr<RecordBackend> backend) {
    return std::make_shared<TracedBackend>(std::move(backend));
}

} // namespace cairn::conformance
