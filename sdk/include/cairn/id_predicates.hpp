// Scopes for a Reader. What an id means is the application's business; these helpers cover the usual schemes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cairn {

/// Says whether an id is in scope. It must give the same answer for as long as its Reader lives, and should be cheap.
/// An empty predicate takes every id, inside the combinators too.
using IdPredicate = std::function<bool(const std::string&)>;

namespace detail {
/// A named type, so that the host can test it without copying the id: engines open one such Reader per id.
class ExactId {
public:
    explicit ExactId(std::string_view wanted) : size_(wanted.size()) {
        if (size_ <= short_.size()) wanted.copy(short_.data(), size_);
        else long_ = wanted;
    }
    bool operator()(std::string_view id) const {
        return id == std::string_view(size_ <= short_.size() ? short_.data() : long_.data(), size_);
    }

private:
    std::size_t size_;
    std::array<char, 64> short_{}; // Spares most ids a second allocation.
    std::string long_;
};

/// Whether `test(position, segment)` holds for any part of `id` between `:` and `.` marks.
template <class Test> bool any_segment(std::string_view id, const Test& test) {
    for (std::size_t position = 0;; ++position) {
        const std::size_t end = id.find_first_of(":.");
        if (test(position, id.substr(0, end))) return true;
        if (end == std::string_view::npos) return false;
        id.remove_prefix(end + 1);
    }
}

inline bool admits(const IdPredicate& scope, const std::string& id) {
    return !scope || scope(id);
}
} // namespace detail

/// The one id `wanted`.
inline IdPredicate exact_id(std::string_view wanted) {
    return detail::ExactId(wanted);
}

/// Ids whose segment number `position`, counting from 0, is `wanted`. Both `:` and `.` end a segment.
inline IdPredicate at_position(std::size_t position, std::string wanted) {
    return [position, wanted = std::move(wanted)](const std::string& id) {
        return detail::any_segment(
            id, [&](std::size_t at, std::string_view segment) { return at == position && segment == wanted; });
    };
}

/// Ids whose first segment is `wanted`: `cat-1` takes `cat-1:cfe` and `cat-1.0:cfe`, but not `cat-10:cfe`.
inline IdPredicate primary_prefix(std::string wanted) {
    return at_position(0, std::move(wanted));
}

/// Ids that have `wanted` as a whole segment, anywhere.
inline IdPredicate contains_segment(std::string wanted) {
    return [wanted = std::move(wanted)](const std::string& id) {
        return detail::any_segment(id, [&](std::size_t, std::string_view segment) { return segment == wanted; });
    };
}

/// Ids that begin with the bytes of `prefix`, whatever the segments.
inline IdPredicate starts_with(std::string prefix) {
    return [prefix = std::move(prefix)](const std::string& id) { return id.starts_with(prefix); };
}

/// Ids that every part takes. It stops at the first refusal; with no parts it takes all.
inline IdPredicate all_of(std::vector<IdPredicate> parts) {
    return [parts = std::move(parts)](const std::string& id) {
        return std::all_of(parts.begin(), parts.end(), [&](const auto& part) { return detail::admits(part, id); });
    };
}

/// Ids that some part takes. It stops at the first match; with no parts it takes none.
inline IdPredicate any_of(std::vector<IdPredicate> parts) {
    return [parts = std::move(parts)](const std::string& id) {
        return std::any_of(parts.begin(), parts.end(), [&](const auto& part) { return detail::admits(part, id); });
    };
}

/// Ids that `inner` refuses.
inline IdPredicate not_fn(IdPredicate inner) {
    return [inner = std::move(inner)](const std::string& id) { return !detail::admits(inner, id); };
}

} // namespace cairn
