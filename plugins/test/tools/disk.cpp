#include "disk.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

namespace cairn::faults {

namespace {

constexpr std::size_t sector_size = 512;

void need(bool succeeded) {
    if (!succeeded) throw std::system_error(errno, std::generic_category(), "look at the store");
}

std::string_view sector_at(std::string_view bytes, std::size_t offset) {
    return bytes.substr(std::min(offset, bytes.size()), sector_size);
}

void put_sector(std::string& bytes, std::size_t offset, std::string_view sector) {
    sector.copy(&bytes[offset], bytes.size() - offset);
}

template <class T> const T& any_of(const std::vector<T>& values, std::mt19937_64& random) {
    return values[random() % values.size()];
}

} // namespace

Disk::Disk(std::filesystem::path root, Order order)
    : root_(std::move(root)), order_(order), root_inode_(look_at(root_)) {
    for (auto& [inode, node] : nodes_) make_durable(node);
}

Disk::~Disk() {
    for (const auto& [inode, node] : nodes_) ::close(node.descriptor);
}

void Disk::look() {
    look_at(root_);
}

ino_t Disk::look_at(const std::filesystem::path& path) {
    struct stat status {};
    need(::stat(path.c_str(), &status) == 0);
    Node& node = nodes_[status.st_ino];
    if (node.descriptor < 0) node.descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    node.is_folder = S_ISDIR(status.st_mode);
    if (node.is_folder) {
        Names names;
        for (const auto& entry : std::filesystem::directory_iterator(path)) {
            names[entry.path().filename().string()] = look_at(entry.path());
        }
        if (names != node.listings.back()) node.listings.push_back(std::move(names));
    } else {
        std::string bytes(status.st_size, '\0');
        need(::pread(node.descriptor, bytes.data(), bytes.size(), 0) == status.st_size);
        if (bytes != node.cached) note_bytes(node, std::move(bytes));
    }
    return status.st_ino;
}

void Disk::note_bytes(Node& node, std::string now) {
    std::string next = node.versions.back();
    next.resize(now.size());
    for (std::size_t at = 0; at < now.size(); at += sector_size) {
        if (sector_at(now, at) != sector_at(node.cached, at)) put_sector(next, at, sector_at(now, at));
    }
    node.versions.push_back(std::move(next));
    node.cached = std::move(now);
}

void Disk::make_durable(Node& node) {
    node.versions.erase(node.versions.begin(), node.versions.end() - 1);
    node.listings.erase(node.listings.begin(), node.listings.end() - 1);
}

void Disk::sync(int descriptor, bool succeeds) {
    struct stat synced {};
    struct stat root {};
    need(::fstat(descriptor, &synced) == 0 && ::stat(root_.c_str(), &root) == 0);
    const auto found = nodes_.find(synced.st_ino);
    if (synced.st_dev != root.st_dev || found == nodes_.end()) return;
    Node& node = found->second;
    if (succeeds) return make_durable(node);
    node.versions.push_back(node.versions.front());
    node.versions.back().resize(node.cached.size());
}

Disk::Names Disk::surviving_names(const Node& node, Share share, std::mt19937_64& random) {
    if (share != Share::some) return share == Share::none ? node.listings.front() : node.listings.back();
    Names names = node.listings.front();
    // Each change, a rename too, happens whole or not at all, and only to names that are there.
    for (std::size_t i = 1; i < node.listings.size(); ++i) {
        std::vector<Names::value_type> gone;
        std::vector<Names::value_type> come;
        std::ranges::set_difference(node.listings[i - 1], node.listings[i], std::back_inserter(gone));
        std::ranges::set_difference(node.listings[i], node.listings[i - 1], std::back_inserter(come));
        if (random() % 2 == 0 || !std::ranges::includes(names, gone)) continue;
        for (const auto& [name, inode] : gone) names.erase(name);
        names.insert(come.begin(), come.end());
    }
    return names;
}

std::string Disk::surviving_bytes(const Node& node, Share share, std::mt19937_64& random) const {
    if (share != Share::some) return share == Share::none ? node.versions.front() : node.versions.back();
    std::string bytes = any_of(node.versions, random);
    const std::size_t sure = std::min(node.versions.front().size(), bytes.size());
    if (random() % 3 == 0) bytes.resize(sure + random() % (bytes.size() - sure + 1));
    if (order_ == Order::as_written) return bytes;

    // Sometimes many holes, and sometimes about one.
    const std::size_t rarity = random() % 2 == 0 ? 2 : (bytes.size() - std::min(sure, bytes.size())) / sector_size + 2;
    for (std::size_t at = 0; at < bytes.size(); at += sector_size) {
        if (random() % rarity != 0) continue;
        std::string sector(sector_at(any_of(node.versions, random), at));
        sector.resize(sector_size);
        put_sector(bytes, at, sector);
    }
    return bytes;
}

void Disk::add_survivors(ino_t folder, const std::string& prefix, Luck luck, std::mt19937_64& random,
                         Image& image) const {
    for (const auto& [name, inode] : surviving_names(nodes_.at(folder), luck.names, random)) {
        const Node& node = nodes_.at(inode);
        const std::string path = prefix + name + (node.is_folder ? "/" : "");
        image[path] = surviving_bytes(node, luck.bytes, random);
        if (node.is_folder) add_survivors(inode, path, luck, random, image);
    }
}

Image Disk::after_power_cut(Luck luck, std::mt19937_64& random) const {
    Image image;
    add_survivors(root_inode_, "", luck, random, image);
    return image;
}

} // namespace cairn::faults
