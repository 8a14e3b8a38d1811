// A JSON file as Settings. This is the only file that compiles Boost.JSON.
#include "setting.hpp"

#include <cairn/text.hpp>

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/src.hpp>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <set>
#include <system_error>

namespace cairn::host {
namespace {

namespace json = boost::json;
using Kind = Setting::Kind;

constexpr std::size_t largest_file = std::size_t{1} << 20U;
constexpr std::size_t deepest_nesting = 32;

/// The handler of json::basic_parser. Boost's own tree would let a repeated key win silently.
class TreeBuilder {
public:
    static constexpr std::size_t max_object_size = largest_file;
    static constexpr std::size_t max_array_size = largest_file;
    static constexpr std::size_t max_key_size = largest_file;
    static constexpr std::size_t max_string_size = largest_file;

    using Text = json::string_view;
    using Error = json::error_code;

    explicit TreeBuilder(std::string source) : key_(std::move(source)) {}
    std::unique_ptr<Setting> take_root() { return std::move(root_); }

    bool on_object_begin(Error& /*error*/) { return enter(Kind::object); }
    bool on_array_begin(Error& /*error*/) { return enter(Kind::array); }
    bool on_object_end(std::size_t /*size*/, Error& /*error*/) { return leave(); }
    bool on_array_end(std::size_t /*size*/, Error& /*error*/) { return leave(); }

    bool on_key_part(Text part, std::size_t /*size*/, Error& /*error*/) { return gather(part); }
    bool on_key(Text part, std::size_t /*size*/, Error& /*error*/) {
        key_ = finish(part);
        if (!open_.back().keys.insert(key_).second)
            open_.back().setting->refuse("the key " + quote(key_) + " is repeated");
        return true;
    }

    bool on_string_part(Text part, std::size_t /*size*/, Error& /*error*/) { return gather(part); }
    bool on_string(Text part, std::size_t /*size*/, Error& /*error*/) { return leaf(Kind::string, finish(part)); }
    bool on_int64(std::int64_t value, Text /*text*/, Error& /*error*/) { return number(value); }
    bool on_uint64(std::uint64_t value, Text /*text*/, Error& /*error*/) { return number(value); }
    bool on_double(double value, Text /*text*/, Error& /*error*/) { return number(value, std::chars_format::fixed); }
    bool on_bool(bool value, Error& /*error*/) { return leaf(Kind::boolean, value ? "true" : "false"); }
    bool on_null(Error& /*error*/) { return leaf(Kind::null, {}); }

    static bool on_document_begin(Error& /*error*/) { return true; }
    static bool on_document_end(Error& /*error*/) { return true; }
    static bool on_number_part(Text /*text*/, Error& /*error*/) { return true; }
    static bool on_comment_part(Text /*text*/, Error& /*error*/) { return true; }
    static bool on_comment(Text /*text*/, Error& /*error*/) { return true; }

private:
    struct Container {
        Setting* setting;
        std::set<std::string> keys = {};
    };

    Setting& add(Kind kind, std::string scalar) {
        if (!open_.empty()) return open_.back().setting->add(key_, kind, std::move(scalar));
        root_ = std::make_unique<Setting>(key_, kind, std::move(scalar));
        return *root_;
    }
    bool enter(Kind kind) {
        open_.push_back({&add(kind, {})});
        return true;
    }
    bool leave() {
        open_.pop_back();
        return true;
    }
    bool leaf(Kind kind, std::string scalar) {
        add(kind, std::move(scalar));
        return true;
    }
    template <class... Value> bool number(Value... value) {
        std::array<char, 400> digits{}; // Enough for any double, written out.
        return leaf(Kind::number, {digits.data(), std::to_chars(digits.begin(), digits.end(), value...).ptr});
    }
    bool gather(Text part) {
        gathered_.append(part.data(), part.size());
        return true;
    }
    std::string finish(Text part) {
        gather(part);
        return std::exchange(gathered_, {});
    }

    std::unique_ptr<Setting> root_;
    std::vector<Container> open_;
    std::string key_;
    std::string gathered_;
};

std::string read_text(const std::string& file) {
    const auto refuse = [&](const std::string& why) {
        fail(io_error("read the config " + printable(file) + ": " + why));
    };
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(file.c_str(), "rbe"), std::fclose);
    if (!stream) refuse(std::generic_category().message(errno));
    // Left unset, since touching all of it would take longer than the rest of opening a store.
    const auto buffer = std::make_unique_for_overwrite<char[]>(largest_file + 1);
    std::string text(buffer.get(), std::fread(buffer.get(), 1, largest_file + 1, stream.get()));
    if (std::ferror(stream.get()) != 0) refuse(std::generic_category().message(errno));
    if (text.find('\0') != std::string::npos)
        refuse("it is not UTF-8 text; a store's own file is named as PLUGIN:PATH");
    if (text.size() > largest_file) refuse("it is larger than the limit of 1 MiB");

    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
    return text;
}

std::string explain(const json::error_code& error) {
    if (error == json::error::too_deep) return "it is nested deeper than the limit of 32 levels";
    if (error == json::error::incomplete) return "the file ends before the JSON does";
    if (error == json::error::extra_data) return "there is more text after the end of the JSON";
    return "this is not valid JSON in UTF-8 (" + error.message() + "); check the commas, double quotes and backslashes";
}

/// Never quotes the line, which could hold a secret.
[[noreturn]] void refuse_syntax(const std::string& file, std::string_view before, const json::error_code& error) {
    const auto line = 1 + std::count(before.begin(), before.end(), '\n');
    const std::string_view on_line = before.substr(before.rfind('\n') + 1);
    const auto column = 1 + std::count_if(on_line.begin(), on_line.end(), [](unsigned char byte) {
                            return (byte & 0xc0U) != 0x80; // Characters, not bytes.
                        });
    fail(io_error(printable(file) + ": line " + std::to_string(line) + ", column " + std::to_string(column) + ": " +
                  explain(error)));
}

} // namespace

std::unique_ptr<Setting> read_settings(const std::string& file) {
    const std::string text = read_text(file);
    json::parse_options options;
    options.max_depth = deepest_nesting;
    options.allow_comments = true;
    options.allow_trailing_commas = true;

    json::basic_parser<TreeBuilder> parser(options, file);
    json::error_code error;
    const std::size_t used = parser.write_some(false, text.data(), text.size(), error);
    if (!error && used < text.size()) error = json::error::extra_data;
    if (error) refuse_syntax(file, std::string_view(text).substr(0, used), error);
    return parser.handler().take_root();
}

} // namespace cairn::host
