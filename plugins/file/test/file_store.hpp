// A `file` store for tests, and payloads that follow from their id and step.
#pragma once

#include "common/test/store.hpp"
#include "support/process.hpp"

#include <algorithm>
#include <random>

namespace cairn::test {

class FileStore {
public:
    /// `options` is JSON that follows the path, such as `, "compression": "zstd"`.
    explicit FileStore(const std::string& options = "") {
        write_file(folder_ / "config.json",
                   R"({"backend": {"plugin": "file", "options": {"path": "store")" + options + "}}}");
    }

    Store open() const { return open_store(folder_ / "config.json"); }
    std::string path() const { return folder_ / "store"; }

    std::vector<std::filesystem::path> files(std::string_view extension) const {
        std::vector<std::filesystem::path> found;
        for (const auto& entry : std::filesystem::directory_iterator(path())) {
            if (entry.path().extension() == extension) found.push_back(entry);
        }
        std::ranges::sort(found);
        return found;
    }

private:
    TempFolder folder_;
};

inline std::string numbered_id(std::size_t number) {
    return "cat-" + std::to_string(number) + ":cfe";
}

/// It compresses, and differs for every id and step.
inline Record state(const std::string& id, std::int64_t step, std::size_t size = 100) {
    const std::string pattern = id + '@' + std::to_string(step);
    std::vector<char> payload(size, static_cast<char>(step));
    for (std::size_t at = 0; at < size; at += 251) pattern.copy(&payload[at], size - at);
    return {id, step, step * 3600, std::move(payload), 1};
}

inline void save_relaxed(const Store& store, const std::vector<Record>& records) {
    save(store, records, Durability::relaxed).value();
}

inline std::vector<Record> records_in(const Store& store, const Filter& filter = {}) {
    std::vector<Record> records;
    const auto keep = [&](const StoredRecord& record) {
        records.emplace_back(record);
        return true;
    };
    store->list(filter, Payloads::read, keep).value();
    return records;
}

/// For child processes, where doctest's assertions do not count.
inline void ensure(bool holds, const std::string& what) {
    if (!holds) fail(io_error(what));
}

} // namespace cairn::test
