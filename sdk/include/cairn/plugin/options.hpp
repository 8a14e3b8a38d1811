// What a plugin declares, and what it is handed when it opens.
#pragma once

#include <cairn/plugin/import.hpp>

#include <chrono>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace cairn {

/// abi.h says how each is written in a config, and what arrives.
enum class OptionType : std::int32_t {
    string = CAIRN_OPTION_STRING,
    secret = CAIRN_OPTION_SECRET,
    choice = CAIRN_OPTION_CHOICE,
    boolean = CAIRN_OPTION_BOOL,
    integer = CAIRN_OPTION_INTEGER,
    size = CAIRN_OPTION_SIZE,
    duration = CAIRN_OPTION_DURATION,
    path = CAIRN_OPTION_PATH,
    uri = CAIRN_OPTION_URI,
    files = CAIRN_OPTION_FILES,
    map = CAIRN_OPTION_MAP,
    backend = CAIRN_OPTION_BACKEND,
};

/// One key under `options` in a config. The host checks it, fills its default and writes its help. Use literals.
struct Option {
    const char* name = nullptr;
    OptionType type = OptionType::string;
    const char* help = "";
    bool required = false;
    const char* default_value = nullptr; ///< As a user would type it: "64MiB", "true".
    const char* choices = nullptr;       ///< "none|zstd|lz4"
};

/// What a backend class returns from `static PluginInfo plugin_info()`.
/// A persistent plugin calls its location `path`.
struct PluginInfo {
    const char* name = nullptr;
    const char* summary = "";
    Capabilities capabilities = {};
    std::uint64_t max_payload = std::numeric_limits<std::uint64_t>::max();
    std::vector<Option> options = {};
};

/// The host's log. It may be copied, kept and called from any thread.
class Log {
public:
    explicit Log(void (*sink)(cairn_bytes)) : sink_(sink) {}
    void operator()(std::string_view message) const noexcept { sink_(abi::to_c(message)); }

private:
    void (*sink_)(cairn_bytes);
};

/// The argument of a backend's constructor, valid until that returns.
/// The host has checked every value. Asking for one that has neither a value nor a default raises an error.
class OpenContext {
public:
    OpenContext(const cairn_open_args& args, BackendTraits declared) : args_(args), declared_(std::move(declared)) {}

    bool read_only() const { return args_.read_only != 0; }
    Log log() const { return Log(args_.log); }
    /// What the plugin declared. The location is the option `path`, or else the plugin's name.
    BackendTraits traits() const {
        BackendTraits traits = declared_;
        if (has("path")) traits.location = printable(text("path").empty() ? pattern("path") : text("path"));
        return traits;
    }

    bool has(std::string_view name) const { return find(name) != nullptr; }
    /// A string, secret, choice, path or uri. For `files`, the file that this process writes.
    std::string text(std::string_view name) const { return get(name).text; }
    /// For `files`, the glob that matches the files of every process.
    std::string pattern(std::string_view name) const { return get(name).detail; }
    bool flag(std::string_view name) const { return get(name).number != 0; }
    std::int64_t integer(std::string_view name) const { return get(name).number; }
    std::uint64_t size(std::string_view name) const { return static_cast<std::uint64_t>(get(name).number); }
    std::chrono::milliseconds duration(std::string_view name) const {
        return std::chrono::milliseconds(get(name).number);
    }
    std::map<std::string, std::string> map(std::string_view name) const {
        std::map<std::string, std::string> entries;
        for (const cairn_value& value : values()) {
            if (value.name == name) entries.emplace(value.detail, value.text);
        }
        return entries;
    }
    /// Has the host open a child, read-only if this backend is.
    std::shared_ptr<RecordBackend> backend(const char* name) const {
        const cairn_plugin* table = nullptr;
        void* child = nullptr;
        abi::call([&](auto* errors) { return args_.open_child(args_.context, name, &table, &child, errors); }).value();
        return abi::import_backend(table, child);
    }

private:
    std::span<const cairn_value> values() const { return {args_.values, args_.value_count}; }

    const cairn_value* find(std::string_view name) const {
        for (const cairn_value& value : values()) {
            if (value.name == name) return &value;
        }
        return nullptr;
    }

    const cairn_value& get(std::string_view name) const {
        const cairn_value* value = find(name);
        if (!value) fail(io_error("open " + declared_.location + ": the option " + quote(name) + " has no value"));
        return *value;
    }

    const cairn_open_args& args_;
    BackendTraits declared_;
};

} // namespace cairn
