// A config's values, each of which knows its place, so that any error can name it.
#pragma once

#include "names.hpp"

#include <cairn/result.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace cairn::host {

/// One JSON value. Asking it for what it is not raises an error that gives its place.
class Setting {
public:
    enum class Kind { null, boolean, number, string, array, object };

    /// An outermost value. `source` starts each message: a file's name, or a STORE as it was typed.
    Setting(std::string source, Kind kind, std::string scalar = {});
    /// Children point at their parent, so a Setting stays where it was made.
    Setting(const Setting&) = delete;
    Setting& operator=(const Setting&) = delete;
    ~Setting() = default;

    /// Appends to an object, or with no key to an array.
    Setting& add(std::string key, Kind kind, std::string scalar = {});

    Kind kind() const { return kind_; }
    const std::string& key() const { return key_; }

    /// Raises "run.json: backend.options.path: why".
    [[noreturn]] void refuse(const std::string& why) const;
    /// The value of `result`, or its error as a refusal.
    template <class T> T take(tl::expected<T, BackendError> result) const {
        if (!result) refuse(result.error().message);
        return std::move(*result);
    }

    const std::string& text() const;
    /// A string, a number or a boolean, as text.
    const std::string& scalar() const;
    bool flag() const;
    std::int64_t integer() const;
    /// Bytes, from 4096 or "64MiB".
    std::int64_t size() const;
    /// Milliseconds, from "6h" or "1h30m".
    std::int64_t duration() const;
    /// One of `valid`, in any letter case.
    std::string_view choice(const Names& valid) const;

    using Children = std::vector<std::unique_ptr<Setting>>;
    const Children& items() const;
    const Children& members() const;
    /// Refuses a member with any other key, and names the nearest.
    void allow_keys(const Names& valid) const;
    /// Null if the object has no such member.
    const Setting* find(std::string_view key) const;
    const Setting& require(std::string_view key) const;

private:
    std::string place() const;
    void expect(Kind kind) const;

    const Setting* parent_ = nullptr;
    std::string key_; // For the outermost value, the source.
    Kind kind_;
    std::string scalar_;
    Children children_;
};

/// Reads a JSON file as people save it: comments, trailing commas, a BOM and CRLF are fine. A repeated key is not.
std::unique_ptr<Setting> read_settings(const std::string& file);

} // namespace cairn::host
