// A model of the worst disk that POSIX allows: what a power cut could leave of a real folder.
//
// It learns of changes by looking at the folder between calls, so it knows nothing of any plugin. Until a file is
// synced, each of its sectors and its size may be at any value that it has had. Until a folder is synced, any of the
// changes to its names may be undone. A sync that fails drops the data for good, as Linux does.
#pragma once

#include "site.hpp"

#include <sys/types.h>

#include <random>
#include <vector>

namespace cairn::faults {

class Disk {
public:
    /// How much of what was not synced reaches the disk.
    enum class Share { none, some, all };
    struct Luck {
        Share names;
        Share bytes;
    };
    enum class Order { any, as_written };

    /// What `root` holds now counts as durable.
    Disk(std::filesystem::path root, Order order);
    ~Disk();
    Disk(const Disk&) = delete;
    Disk& operator=(const Disk&) = delete;

    /// Notes what has changed. Call it between any two changes.
    void look();
    void sync(int descriptor, bool succeeds);
    Image after_power_cut(Luck luck, std::mt19937_64& random) const;

private:
    using Names = std::map<std::string, ino_t>;
    struct Node {
        int descriptor = -1; ///< Held, so that the inode's number is not reused.
        bool is_folder = false;
        std::string cached;
        std::vector<std::string> versions{""}; ///< Since the last sync. The disk is heading for the last.
        std::vector<Names> listings{{}};       ///< Likewise.
    };

    ino_t look_at(const std::filesystem::path& path);
    static void note_bytes(Node& node, std::string now);
    static void make_durable(Node& node);
    static Names surviving_names(const Node& node, Share share, std::mt19937_64& random);
    std::string surviving_bytes(const Node& node, Share share, std::mt19937_64& random) const;
    void add_survivors(ino_t folder, const std::string& prefix, Luck luck, std::mt19937_64& random, Image& image) const;

    std::filesystem::path root_;
    Order order_;
    std::map<ino_t, Node> nodes_;
    ino_t root_inode_;
};

/// A format without commit marks cannot tell where a hole may be, so it is promised only where files grow in order, as
/// on ext4.
inline Disk::Order order_needed_by(const Site& site) {
    return site.has(Capability::atomic) ? Disk::Order::any : Disk::Order::as_written;
}

} // namespace cairn::faults
