// Keeps a rewrite from bringing back what an erase removes beside it. It needs no lock, rename or conditional write:
// only empty files, the markers. docs/file-format.md gives the steps, and why they suffice.
#pragma once

#include <cairn/record_backend.hpp>

#include <map>
#include <set>

namespace cairn::common {

/// The names in a store's folder or prefix. Failures are raised.
class Markers {
public:
    virtual ~Markers() = default;
    virtual void put(const std::string& name) = 0;
    virtual bool has(const std::string& name) = 0;
    /// It is no error if it has gone already.
    virtual void remove(const std::string& name) = 0;
    virtual void sync() = 0;
};

class FolderMarkers final : public Markers {
public:
    explicit FolderMarkers(const std::string& folder, const std::string& name_prefix = {})
        : folder_(folder), stem_(folder + '/' + name_prefix) {}

    void put(const std::string& name) override;
    bool has(const std::string& name) override;
    void remove(const std::string& name) override;
    void sync() override;

private:
    std::string folder_;
    std::string stem_;
};

/// The number that tells a segment or a part from all others of its store.
using FileId = std::uint64_t;

/// Says that a replacement is being written.
struct Claim {
    FileId output = 0;
    /// Bounds on the steps of its inputs.
    std::int64_t first_step = 0;
    std::int64_t last_step = 0;
};

/// The markers that a listing shows.
class Claims {
public:
    /// False if `name` is no marker.
    bool note(const std::string& name);

    const std::map<FileId, Claim>& open() const { return open_; }
    /// Readers must pass over such a file.
    bool is_void(FileId id) const { return void_.contains(id); }
    bool empty() const { return ids_.empty(); }
    /// Removes them all. REQUIRES: the void files have durably gone.
    void sweep(Markers& markers) const;

private:
    std::map<FileId, Claim> open_;
    std::set<FileId> void_;
    std::set<FileId> ids_;
};

/// The making of one replacement. Where another process has overtaken it, it raises IOError and changes nothing.
class Rewrite {
public:
    Rewrite(Markers& markers, const Claim& claim, std::string location);
    ~Rewrite();
    Rewrite(const Rewrite&) = delete;
    Rewrite& operator=(const Rewrite&) = delete;

    /// Call it for each input, even one that is open already. `is_there` asks the store afresh.
    void require_input(FileId id, bool is_replacement, const std::function<bool()>& is_there) const;
    /// `reveal` makes the output durable and visible, and `withdraw` durably removes it. After this the inputs may go.
    void publish(const std::function<void()>& reveal, const std::function<void()>& withdraw);

private:
    [[noreturn]] void give_way() const;

    Markers& markers_;
    Claim claim_;
    std::string location_;
    bool may_be_visible_ = false;
};

/// What one look at the store showed, and whether the erase then removed any of it.
struct ErasePass {
    Claims claims;
    std::set<FileId> listed;
    bool removed_any = false;
};

/// Calls `pass`, which lists the store and erases from the files that are new to it, until no rewrite has brought back
/// a version that passes `filters`, or ever can.
void erase_for_good(Markers& markers, std::span<const Filter> filters, const std::string& location,
                    const std::function<ErasePass()>& pass);

} // namespace cairn::common
