// A C table as a RecordBackend: how the host sees a plugin, and a plugin its child.
//
// It only translates. It enforces none of the contract, so a plugin's faults reach the conformance runner.
#pragma once

#include <cairn/plugin/convert.hpp>

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

namespace cairn::abi {

/// A copy of a table of any length, in which what it lacks is null.
inline cairn_plugin padded(const cairn_plugin* table) {
    cairn_plugin copy{};
    std::memcpy(&copy, table, std::min<std::size_t>(table->size, sizeof copy));
    return copy;
}

/// REQUIRES: `table` is padded.
inline Extensions extensions_of(const cairn_plugin& table) {
    Extensions found;
    found.set(Extension::list, table.list != nullptr);
    found.set(Extension::exists, table.exists != nullptr);
    found.set(Extension::refresh, table.refresh != nullptr);
    found.set(Extension::verify, table.verify != nullptr);
    found.set(Extension::erase, table.erase != nullptr);
    found.set(Extension::compact, table.compact != nullptr);
    found.set(Extension::repair, table.repair != nullptr);
    return found;
}

using Handle = std::unique_ptr<void, void (*)(void*)>;

/// The base of C++ code that a plugin calls back. What it throws is kept, and outranks the plugin's own status.
class Callback {
public:
    Result<void> outcome(Result<void> of_plugin) {
        if (error_) return Failure(std::move(*error_));
        return of_plugin;
    }

protected:
    template <class Self, class Body> static cairn_status run(void* context, const Body& body) noexcept {
        Self& self = *static_cast<Self*>(context);
        if (self.error_) return CAIRN_IO_ERROR;
        try {
            body(self);
            return CAIRN_OK;
        } catch (...) {
            self.error_ = current_error();
            return CAIRN_IO_ERROR;
        }
    }

private:
    std::optional<BackendError> error_;
};

class LentSink : public Callback {
public:
    explicit LentSink(RecordSink& sink) : sink_(sink) {}
    cairn_sink c_form() { return {this, begin, append, extend}; }

private:
    static cairn_status begin(void* context, const cairn_record* record) {
        return run<LentSink>(context, [&](LentSink& self) { self.sink_.begin(from_c(*record)); });
    }
    static cairn_status append(void* context, cairn_bytes piece) {
        return run<LentSink>(context, [&](LentSink& self) { self.sink_.append({piece.data, piece.size}); });
    }
    static cairn_status extend(void* context, std::size_t size, char** room) {
        return run<LentSink>(context, [&](LentSink& self) { *room = self.sink_.extend(size).data(); });
    }

    RecordSink& sink_;
};

class LentVisitor : public Callback {
public:
    LentVisitor(const RecordVisitor& on_record, const DamageVisitor* on_damage)
        : on_record_(on_record), on_damage_(on_damage) {}
    cairn_visitor c_form() { return {this, record, damage}; }

private:
    static std::int32_t record(void* context, const cairn_record* record) {
        bool more = false;
        run<LentVisitor>(context,
                         [&](LentVisitor& self) { more = !self.on_record_ || self.on_record_(from_c(*record)); });
        return more ? 1 : 0;
    }
    static std::int32_t damage(void* context, cairn_bytes message, const cairn_record* lost) {
        const cairn_status status = run<LentVisitor>(context, [&](LentVisitor& self) {
            if (!self.on_damage_ || !*self.on_damage_) return;
            const StoredRecord known = lost ? from_c(*lost) : StoredRecord{};
            (*self.on_damage_)({from_c(message), lost ? &known : nullptr});
        });
        return status == CAIRN_OK ? 1 : 0;
    }

    const RecordVisitor& on_record_;
    const DamageVisitor* on_damage_;
};

// Handles use only the core of the table, which every plugin has and which outlives them.

class ImportedWriter final : public Writer {
public:
    ImportedWriter(const cairn_plugin& table, Handle handle) : table_(table), handle_(std::move(handle)) {}

    Result<void> write(RecordView record) override {
        const cairn_record c_record = to_c(record);
        return call([&](auto* errors) { return table_.write(handle_.get(), &c_record, errors); });
    }
    Result<void> commit() override {
        return call([&](auto* errors) { return table_.commit(handle_.get(), errors); });
    }
    void discard() noexcept override { table_.discard(handle_.get()); }

private:
    const cairn_plugin& table_;
    Handle handle_;
};

class ImportedReader final : public Reader {
public:
    ImportedReader(const cairn_plugin& table, IdPredicate scope)
        : table_(table), scope_(std::move(scope)), handle_(nullptr, table.release_reader) {}

    Result<void> open(void* backend) {
        const cairn_scope scope{&scope_, scope_ ? contains : nullptr};
        void* opened = nullptr;
        auto result = call([&](auto* errors) { return table_.open_reader(backend, scope, &opened, errors); });
        if (result) handle_.reset(opened);
        return result;
    }
    Result<void> find(const Query& query, RecordSink& sink) override {
        LentSink lent(sink);
        const cairn_sink c_sink = lent.c_form();
        const cairn_query c_query = to_c(query);
        return lent.outcome(call([&](auto* errors) { return table_.find(handle_.get(), &c_query, &c_sink, errors); }));
    }
    Result<void> close() override {
        return call([&](auto* errors) { return table_.close_reader(handle_.get(), errors); });
    }

private:
    static cairn_status contains(void* context, cairn_bytes id, const cairn_errors* errors) {
        const auto& scope = *static_cast<const IdPredicate*>(context);
        try {
            const auto* exact = scope.target<detail::ExactId>();
            return (exact ? (*exact)(from_c(id)) : scope(std::string(from_c(id)))) ? CAIRN_OK : CAIRN_NOT_FOUND;
        } catch (...) {
            return report(errors, {BackendError::Kind::IOError, current_error().message});
        }
    }

    const cairn_plugin& table_;
    IdPredicate scope_; // Declared first, since the plugin may use it until the handle is released.
    Handle handle_;
};

class ImportedBackend final : public RecordBackend {
public:
    ImportedBackend(const cairn_plugin* table, Handle handle)
        : original_(*table), table_(padded(table)), handle_(std::move(handle)) {
        const std::uint32_t present = extensions_of(table_).bits;
        cairn_traits told{to_c(table_.name), table_.capabilities, present, table_.max_payload};
        table_.describe(handle_.get(), &told);
        traits_ = {std::string(from_c(told.location)), Capabilities(told.capabilities),
                   Extensions(told.extensions & present), told.max_payload};
    }

    Result<std::unique_ptr<Writer>> writer(std::chrono::system_clock::time_point epoch,
                                           Durability durability) override {
        return guarded([&]() -> Result<std::unique_ptr<Writer>> {
            const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(epoch.time_since_epoch()).count();
            const std::int32_t level = durability == Durability::strict ? CAIRN_STRICT : CAIRN_RELAXED;
            void* opened = nullptr;
            auto result =
                call([&](auto* errors) { return table_.open_writer(handle_.get(), seconds, level, &opened, errors); });
            if (!result) return Failure(std::move(result.error()));
            return std::make_unique<ImportedWriter>(original_, Handle(opened, table_.release_writer));
        });
    }

    Result<std::unique_ptr<Reader>> reader(IdPredicate scope) override {
        return guarded([&]() -> Result<std::unique_ptr<Reader>> {
            auto opened = std::make_unique<ImportedReader>(original_, std::move(scope));
            if (auto result = opened->open(handle_.get()); !result) return Failure(std::move(result.error()));
            return opened;
        });
    }

    FinalizeResult finalize() override {
        using Errors = std::vector<BackendError>;
        Errors reported;
        const cairn_errors errors{
            &reported, [](void* context, cairn_status status, cairn_bytes message) {
                // With no memory for the message, the status still fails the call.
                guarded([&] {
                    static_cast<Errors*>(context)->push_back({to_kind(status), std::string(from_c(message))});
                });
            }};
        if (table_.finalize(handle_.get(), &errors) == CAIRN_OK) return {};
        if (reported.empty()) guarded([&] { reported.emplace_back(); });
        return tl::unexpected(std::move(reported));
    }

    const BackendTraits& traits() const override { return traits_; }

    Result<void> list(const Filter& filter, Payloads payloads, const RecordVisitor& visit) override {
        if (!supports(Extension::list)) return RecordBackend::list(filter, payloads, visit);
        cairn_bytes id{};
        const cairn_filter c_filter = to_c(filter, id);
        LentVisitor lent(visit, nullptr);
        const cairn_visitor visitor = lent.c_form();
        return lent.outcome(call([&](auto* errors) {
            return table_.list(handle_.get(), &c_filter, payloads == Payloads::read, &visitor, errors);
        }));
    }

    Result<bool> exists() override {
        if (!supports(Extension::exists)) return RecordBackend::exists();
        std::int32_t there = 0;
        return call([&](auto* errors) { return table_.exists(handle_.get(), &there, errors); }).map([&] {
            return there != 0;
        });
    }

    Result<void> refresh() override {
        if (!supports(Extension::refresh)) return RecordBackend::refresh();
        return call([&](auto* errors) { return table_.refresh(handle_.get(), errors); });
    }

    Result<void> verify(const RecordVisitor& on_record, const DamageVisitor& on_damage) override {
        if (!supports(Extension::verify)) return RecordBackend::verify(on_record, on_damage);
        LentVisitor lent(on_record, &on_damage);
        const cairn_visitor visitor = lent.c_form();
        return lent.outcome(call([&](auto* errors) { return table_.verify(handle_.get(), &visitor, errors); }));
    }

    Result<MaintenanceReport> erase(std::span<const Filter> filters, Writers writers) override {
        if (!supports(Extension::erase)) return RecordBackend::erase(filters, writers);
        return guarded([&] {
            std::vector<cairn_bytes> ids(filters.size());
            std::vector<cairn_filter> c_filters(filters.size());
            for (std::size_t i = 0; i < filters.size(); ++i) c_filters[i] = to_c(filters[i], ids[i]);
            return maintain([&](auto* done, auto* errors) {
                return table_.erase(handle_.get(), c_filters.data(), c_filters.size(), writers == Writers::stopped,
                                    done, errors);
            });
        });
    }

    Result<MaintenanceReport> compact(Writers writers) override {
        if (!supports(Extension::compact)) return RecordBackend::compact(writers);
        return maintain([&](auto* done, auto* errors) {
            return table_.compact(handle_.get(), writers == Writers::stopped, done, errors);
        });
    }

    Result<MaintenanceReport> repair(Writers writers, RepairMode mode, const DamageVisitor& on_damage) override {
        if (!supports(Extension::repair)) return RecordBackend::repair(writers, mode, on_damage);
        const RecordVisitor no_records;
        LentVisitor lent(no_records, &on_damage);
        const cairn_visitor visitor = lent.c_form();
        auto report = maintain([&](auto* done, auto* errors) {
            return table_.repair(handle_.get(), writers == Writers::stopped, mode == RepairMode::dry_run, &visitor,
                                 done, errors);
        });
        if (auto visited = lent.outcome({}); !visited) return Failure(std::move(visited.error()));
        return report;
    }

private:
    template <class Operation> static Result<MaintenanceReport> maintain(const Operation& operation) {
        cairn_maintenance done{};
        return call([&](auto* errors) { return operation(&done, errors); }).map([&] { return from_c(done); });
    }

    const cairn_plugin& original_;
    cairn_plugin table_;
    Handle handle_;
    BackendTraits traits_;
};

/// Takes over a backend that `table->open` returned.
inline std::shared_ptr<RecordBackend> import_backend(const cairn_plugin* table, void* backend) {
    return std::make_shared<ImportedBackend>(table, Handle(backend, table->release_backend));
}

} // namespace cairn::abi
