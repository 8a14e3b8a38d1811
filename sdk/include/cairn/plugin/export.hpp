// A RecordBackend class as a C table. Every cast and exception barrier of a plugin is here.
#pragma once

#include <cairn/plugin/kit.hpp>
#include <cairn/plugin/options.hpp>

#include <memory>
#include <type_traits>
#include <vector>

/// Makes a shared object the plugin for `BackendClass`, a RecordBackend that has `static PluginInfo plugin_info()` and
/// a constructor from `const OpenContext&`. The extensions that it overrides are found and declared for it.
#define CAIRN_EXPORT_PLUGIN(BackendClass)                                                                              \
    extern "C" const cairn_plugin* cairn_plugin_entry(void) {                                                          \
        return ::cairn::abi::Exported<BackendClass>::table();                                                          \
    }

namespace cairn::abi {

/// The host's sink, as a backend sees it.
class BorrowedSink final : public RecordSink {
public:
    explicit BorrowedSink(const cairn_sink& sink) : sink_(sink) {}

    void begin(const StoredRecord& record) override {
        const cairn_record c_record = to_c(record);
        check(sink_.begin(sink_.context, &c_record));
    }
    void append(std::span<const char> piece) override {
        check(sink_.append(sink_.context, {piece.data(), piece.size()}));
    }
    std::span<char> extend(std::size_t size) override {
        char* room = nullptr;
        check(sink_.extend(sink_.context, size, &room));
        return {room, size};
    }

private:
    static void check(cairn_status status) {
        if (status != CAIRN_OK) fail(io_error("the caller could not take the record"));
    }

    const cairn_sink& sink_;
};

template <class BackendClass> class Exported {
public:
    /// Null if the class could not describe itself.
    static const cairn_plugin* table() noexcept {
        // Never destroyed: backends may be released after this library's static objects have gone.
        static const Exported* const self = guarded([] { return new Exported; }).value_or(nullptr);
        return self ? &self->table_ : nullptr;
    }

private:
    using Shared = std::shared_ptr<BackendClass>;

    Exported() {
        const PluginInfo info = BackendClass::plugin_info();
        for (const Option& option : info.options) {
            options_.push_back({option.name, static_cast<std::int32_t>(option.type), option.required,
                                option.default_value, option.choices, option.help});
        }
        table_ = {.abi_major = CAIRN_ABI_MAJOR,
                  .size = sizeof(cairn_plugin),
                  .name = info.name,
                  .summary = info.summary,
                  .capabilities = info.capabilities.bits,
                  .max_payload = info.max_payload,
                  .options = options_.data(),
                  .option_count = options_.size(),
                  .open = open,
                  .describe = describe,
                  .finalize = finalize,
                  .release_backend = release<Shared>,
                  .open_writer = open_writer,
                  .write = write,
                  .commit = commit,
                  .discard = discard,
                  .release_writer = release<Writer>,
                  .open_reader = open_reader,
                  .find = find,
                  .close_reader = close_reader,
                  .release_reader = release<Reader>,
                  .list = overridden(&BackendClass::list) ? list : nullptr,
                  .exists = overridden(&BackendClass::exists) ? exists : nullptr,
                  .refresh = overridden(&BackendClass::refresh) ? refresh : nullptr,
                  .verify = overridden(&BackendClass::verify) ? verify : nullptr,
                  .erase = overridden(&BackendClass::erase) ? erase : nullptr,
                  .compact = overridden(&BackendClass::compact) ? compact : nullptr,
                  .repair = overridden(&BackendClass::repair) ? repair : nullptr};
    }

    template <class Method, class Owner> static constexpr bool overridden(Method Owner::* /*method*/) {
        return !std::is_same_v<Owner, RecordBackend>;
    }

    static BackendClass& backend_of(void* handle) { return **static_cast<Shared*>(handle); }

    template <class Object> static void release(void* handle) { delete static_cast<Object*>(handle); }

    static cairn_status open(const cairn_open_args* args, void** backend, const cairn_errors* errors) {
        return serve(errors, [&] {
            const cairn_plugin& own = *table();
            const OpenContext context(*args,
                                      {own.name, Capabilities(own.capabilities), extensions_of(own), own.max_payload});
            // A destructor could not do this: by then the class's own overrides are gone.
            const auto finalize_and_delete = [log = context.log()](BackendClass* dying) {
                const std::unique_ptr<BackendClass> owner(dying);
                guarded([&] {
                    if (const auto result = owner->finalize(); !result) {
                        for (const BackendError& error : result.error()) log(error.message);
                    }
                });
            };
            Shared opened(new BackendClass(context), finalize_and_delete);
            *backend = new Shared(std::move(opened));
        });
    }

    static void describe(void* backend, cairn_traits* told) {
        const BackendTraits& traits = backend_of(backend).traits();
        *told = {to_c(traits.location), traits.capabilities.bits, traits.extensions.bits, traits.max_payload};
    }

    static cairn_status finalize(void* backend, const cairn_errors* errors) {
        try {
            const auto result = backend_of(backend).finalize();
            if (result) return CAIRN_OK;
            cairn_status status = CAIRN_IO_ERROR;
            for (const BackendError& error : result.error()) status = report(errors, error);
            return status;
        } catch (...) {
            return report(errors, current_error());
        }
    }

    static cairn_status open_writer(void* backend, std::int64_t epoch, std::int32_t durability, void** writer,
                                    const cairn_errors* errors) {
        return serve(errors, [&] {
            const std::chrono::system_clock::time_point when{std::chrono::seconds(epoch)};
            const Durability level = durability == CAIRN_STRICT ? Durability::strict : Durability::relaxed;
            *writer = backend_of(backend).writer(when, level).value().release();
        });
    }

    static cairn_status write(void* writer, const cairn_record* record, const cairn_errors* errors) {
        return serve(errors, [&] { return static_cast<Writer*>(writer)->write(from_c(*record)); });
    }

    static cairn_status commit(void* writer, const cairn_errors* errors) {
        return serve(errors, [&] { return static_cast<Writer*>(writer)->commit(); });
    }

    static void discard(void* writer) { static_cast<Writer*>(writer)->discard(); }

    static cairn_status open_reader(void* backend, cairn_scope scope, void** reader, const cairn_errors* errors) {
        return serve(errors, [&] {
            if constexpr (std::is_base_of_v<kit::Backend, BackendClass>) {
                *reader = backend_of(backend).reader_within(scope).release();
            } else {
                const auto test = [scope](const std::string& id) { return contains(scope, id); };
                *reader = backend_of(backend).reader(scope.contains ? test : IdPredicate{}).value().release();
            }
        });
    }

    static cairn_status find(void* reader, const cairn_query* query, const cairn_sink* sink,
                             const cairn_errors* errors) {
        BorrowedSink borrowed(*sink);
        return serve(errors, [&] { return static_cast<Reader*>(reader)->find(from_c(*query), borrowed); });
    }

    static cairn_status close_reader(void* reader, const cairn_errors* errors) {
        return serve(errors, [&] { return static_cast<Reader*>(reader)->close(); });
    }

    static RecordVisitor record_visitor(const cairn_visitor* visitor) {
        return [visitor](const StoredRecord& record) {
            const cairn_record c_record = to_c(record);
            return visitor->record(visitor->context, &c_record) != 0;
        };
    }

    /// False if the caller wants no more.
    static bool tell_damage(const cairn_visitor* visitor, const Damage& damage) {
        const cairn_record lost = damage.record ? to_c(*damage.record) : cairn_record{};
        return visitor->damage(visitor->context, to_c(damage.message), damage.record ? &lost : nullptr) != 0;
    }

    static cairn_status list(void* backend, const cairn_filter* filter, std::int32_t with_payloads,
                             const cairn_visitor* visitor, const cairn_errors* errors) {
        return serve(errors, [&] {
            return backend_of(backend).list(from_c(*filter), with_payloads != 0 ? Payloads::read : Payloads::skip,
                                            record_visitor(visitor));
        });
    }

    static cairn_status exists(void* backend, std::int32_t* there, const cairn_errors* errors) {
        return serve(errors, [&] { *there = backend_of(backend).exists().value() ? 1 : 0; });
    }

    static cairn_status refresh(void* backend, const cairn_errors* errors) {
        return serve(errors, [&] { return backend_of(backend).refresh(); });
    }

    static cairn_status verify(void* backend, const cairn_visitor* visitor, const cairn_errors* errors) {
        bool stopped = false;
        return serve(errors, [&] {
            const RecordVisitor on_record = record_visitor(visitor);
            const auto result = backend_of(backend).verify(
                [&](const StoredRecord& record) { return !stopped && on_record(record); },
                [&](const Damage& damage) { stopped = stopped || !tell_damage(visitor, damage); });
            return stopped ? Result<void>{} : result;
        });
    }

    static Writers writers_from(std::int32_t stopped) {
        return stopped != 0 ? Writers::stopped : Writers::may_be_running;
    }

    static cairn_status erase(void* backend, const cairn_filter* c_filters, std::size_t count,
                              std::int32_t writers_stopped, cairn_maintenance* done, const cairn_errors* errors) {
        return serve(errors, [&] {
            std::vector<Filter> filters;
            for (const cairn_filter& filter : std::span(c_filters, count)) filters.push_back(from_c(filter));
            *done = to_c(backend_of(backend).erase(filters, writers_from(writers_stopped)).value());
        });
    }

    static cairn_status compact(void* backend, std::int32_t writers_stopped, cairn_maintenance* done,
                                const cairn_errors* errors) {
        return serve(errors, [&] { *done = to_c(backend_of(backend).compact(writers_from(writers_stopped)).value()); });
    }

    static cairn_status repair(void* backend, std::int32_t writers_stopped, std::int32_t dry_run,
                               const cairn_visitor* visitor, cairn_maintenance* done, const cairn_errors* errors) {
        return serve(errors, [&] {
            const DamageVisitor on_damage = [visitor](const Damage& damage) {
                if (!tell_damage(visitor, damage)) fail(io_error("repair: the caller could not take the report"));
            };
            const RepairMode mode = dry_run != 0 ? RepairMode::dry_run : RepairMode::apply;
            *done = to_c(backend_of(backend).repair(writers_from(writers_stopped), mode, on_damage).value());
        });
    }

    std::vector<cairn_option> options_;
    cairn_plugin table_{};
};

} // namespace cairn::abi
