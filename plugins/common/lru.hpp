// A bounded cache that threads can share.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>

namespace cairn::common {

/// Drops the least recently used values once their costs pass the budget. A value lives on while a caller holds it.
template <class Key, class Value> class Lru {
public:
    explicit Lru(std::uint64_t budget) : budget_(budget) {}

    /// Calls `make()` on a miss, with no lock held. It returns a shared pointer to the value.
    template <class Make> std::shared_ptr<Value> get(const Key& key, const Make& make, std::uint64_t cost = 1) {
        if (std::shared_ptr<Value> held = find(key)) return held;
        std::list<Item> fresh{{key, make(), cost}};
        const std::lock_guard lock(mutex_);
        const auto [place, added] = places_.try_emplace(key, fresh.begin());
        if (!added) return place->second->value;
        items_.splice(items_.begin(), fresh);
        spent_ += cost;
        while (spent_ > budget_ && items_.size() > 1) {
            spent_ -= items_.back().cost;
            places_.erase(items_.back().key);
            items_.pop_back();
        }
        return items_.front().value;
    }

    void erase(const Key& key) {
        const std::lock_guard lock(mutex_);
        const auto place = places_.find(key);
        if (place == places_.end()) return;
        spent_ -= place->second->cost;
        items_.erase(place->second);
        places_.erase(place);
    }

    void clear() {
        const std::lock_guard lock(mutex_);
        places_.clear();
        items_.clear();
        spent_ = 0;
    }

private:
    struct Item {
        Key key;
        std::shared_ptr<Value> value;
        std::uint64_t cost;
    };

    std::shared_ptr<Value> find(const Key& key) {
        const std::lock_guard lock(mutex_);
        if (!items_.empty() && items_.front().key == key) return items_.front().value;
        const auto place = places_.find(key);
        if (place == places_.end()) return nullptr;
        items_.splice(items_.begin(), items_, place->second);
        return items_.front().value;
    }

    std::mutex mutex_;
    std::list<Item> items_;
    std::map<Key, typename std::list<Item>::iterator> places_;
    std::uint64_t budget_;
    std::uint64_t spent_ = 0;
};

} // namespace cairn::common
