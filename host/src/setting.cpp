#include "setting.hpp"

#include "quantity.hpp"

#include <cairn/text.hpp>

#include <algorithm>
#include <array>
#include <charconv>

namespace cairn::host {
namespace {

std::string describe(Setting::Kind kind) {
    constexpr std::array names{"null",           "true or false", "a number",
                               "text in quotes", "a list in [ ]", "an object in { }"};
    return names.at(static_cast<std::size_t>(kind));
}

} // namespace

Setting::Setting(std::string source, Kind kind, std::string scalar)
    : key_(std::move(source)), kind_(kind), scalar_(std::move(scalar)) {}

Setting& Setting::add(std::string key, Kind kind, std::string scalar) {
    if (kind_ == Kind::array) key = std::to_string(children_.size());
    Setting& child = *children_.emplace_back(std::make_unique<Setting>(std::move(key), kind, std::move(scalar)));
    child.parent_ = this;
    return child;
}

std::string Setting::place() const {
    if (!parent_) return printable(key_);
    if (parent_->kind_ == Kind::array) return parent_->place() + "[" + key_ + "]";
    return parent_->place() + (parent_->parent_ ? "." : ": ") + printable(key_);
}

void Setting::refuse(const std::string& why) const {
    fail(io_error(place() + ": " + why));
}

void Setting::expect(Kind kind) const {
    if (kind_ != kind) refuse("expected " + describe(kind) + ", but found " + describe(kind_));
}

const std::string& Setting::text() const {
    expect(Kind::string);
    return scalar();
}

const std::string& Setting::scalar() const {
    if (kind_ != Kind::number && kind_ != Kind::boolean && kind_ != Kind::string) {
        refuse("expected a single value, but found " + describe(kind_));
    }
    if (scalar_.find('\0') != std::string::npos) refuse("a value cannot hold a NUL character");
    return scalar_;
}

bool Setting::flag() const {
    return choice({"true", "false"}) == "true";
}

std::int64_t Setting::integer() const {
    const std::string& digits = scalar();
    std::int64_t value = 0;
    const auto [end, problem] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (problem != std::errc{} || end != digits.data() + digits.size()) {
        refuse(quote(digits) + " is not a whole number that fits in 64 bits");
    }
    return value;
}

std::int64_t Setting::size() const {
    return take(parse_size(scalar()));
}

std::int64_t Setting::duration() const {
    return take(parse_duration(scalar()));
}

std::string_view Setting::choice(const Names& valid) const {
    const std::string typed = lower_case(scalar());
    for (const std::string_view name : valid) {
        if (lower_case(name) == typed) return name;
    }
    refuse(quote(scalar_) + " is not a valid choice; " + suggest(typed, valid));
}

const Setting::Children& Setting::items() const {
    expect(Kind::array);
    return children_;
}

const Setting::Children& Setting::members() const {
    expect(Kind::object);
    return children_;
}

void Setting::allow_keys(const Names& valid) const {
    for (const auto& member : members()) {
        if (std::find(valid.begin(), valid.end(), member->key_) != valid.end()) continue;
        refuse("unknown key " + quote(member->key_) + "; " + suggest(member->key_, valid));
    }
}

const Setting* Setting::find(std::string_view key) const {
    for (const auto& member : members()) {
        if (member->key_ == key) return member.get();
    }
    return nullptr;
}

const Setting& Setting::require(std::string_view key) const {
    const Setting* member = find(key);
    if (!member) refuse("the key " + quote(key) + " is missing");
    return *member;
}

} // namespace cairn::host
