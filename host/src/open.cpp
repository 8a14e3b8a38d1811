#include <cairn/config.hpp>
#include <cairn/plugin/import.hpp>

namespace cairn {
namespace {

struct Parent {
    const BackendConfig& config;
    Access access;
};

cairn_status open_child(void* context, const char* option, const cairn_plugin** table, void** handle,
                        const cairn_errors* errors) {
    return abi::serve(errors, [&] {
        const auto& parent = *static_cast<const Parent*>(context);
        for (const BackendConfig& child : parent.config.children) {
            if (child.option_in_parent != option) continue;
            const RawBackend opened = open_raw_backend(child, parent.access).value();
            *table = opened.table;
            *handle = opened.handle;
            return;
        }
        fail(io_error("open " + quote(parent.config.plugin.table->name) + ": the config has no backend under " +
                      quote(option)));
    });
}

} // namespace

Result<RawBackend> open_raw_backend(const BackendConfig& config, Access access) {
    return guarded([&] {
        std::vector<cairn_value> values;
        values.reserve(config.values.size());
        for (const OptionValue& value : config.values) {
            values.push_back({value.name.c_str(), value.text.c_str(), value.detail.c_str(), value.number});
        }
        Parent parent{config, access};
        const cairn_open_args args{.size = sizeof(cairn_open_args),
                                   .read_only = access == Access::read_only ? 1 : 0,
                                   .values = values.data(),
                                   .value_count = values.size(),
                                   .log = [](cairn_bytes message) { write_log(abi::from_c(message)); },
                                   .context = &parent,
                                   .open_child = open_child};
        RawBackend opened{config.plugin.table};
        abi::call([&](auto* errors) { return opened.table->open(&args, &opened.handle, errors); }).value();
        return opened;
    });
}

Result<std::shared_ptr<RecordBackend>> open_backend(const BackendConfig& config, Access access) {
    return guarded([&] {
        const RawBackend opened = open_raw_backend(config, access).value();
        return abi::import_backend(opened.table, opened.handle);
    });
}

Result<std::shared_ptr<RecordBackend>> open_backend(std::string_view store, Access access) {
    return guarded([&] { return open_backend(load_config(store).value().backend, access); });
}

} // namespace cairn
