// What a store's files hold: an index built by reading them, and kept up with as they grow.
#pragma once

#include "common/catalog.hpp"
#include "common/lru.hpp"
#include "ngsr/files.hpp"
#include "ngsr/flaw.hpp"

#include <cairn/record_backend.hpp>

namespace cairn::ngsr {

struct Place {
    std::uint64_t offset = 0;
    std::uint32_t size = 0;
    std::uint32_t file = 0;
};

/// The files of a store and the index of their records. Snapshots share one for as long as the files only grow.
class Contents {
public:
    using Catalog = common::Catalog<Place>;

    explicit Contents(std::vector<std::string> file_paths) : paths(std::move(file_paths)) {}

    /// Copies a record out. Raises IOError if the file no longer has it at that place.
    void read(const Catalog::Version& version, RecordSink& sink);

    const std::vector<std::string> paths;
    Catalog catalog;

private:
    static constexpr std::uint64_t most_open_files = 64;
    common::Lru<std::uint32_t, const posix::File> open_files_{most_open_files};
};

/// A store at one moment. Any thread may call it.
struct Snapshot {
    std::shared_ptr<Contents> contents;
    Contents::Catalog::Limit limit = 0;
    std::vector<Flaw> flaws;

    bool find(const Query& query, RecordSink& sink) const;
    void list(const Filter& filter, Payloads payloads, const RecordVisitor& visit) const;
};

/// One thread at a time may use it.
class Survey {
public:
    /// `own` is the file that this process writes, or empty.
    Survey(std::string pattern, std::string own) : pattern_(std::move(pattern)), own_(std::move(own)) {}

    /// Reads the files at the first call and after `expire`. Otherwise it takes in only this process's commits.
    std::shared_ptr<const Snapshot> snapshot();
    /// The files as they are now. Raises IOError if there is none.
    std::vector<std::string> files() const;
    /// How much of a file may be read: what an event under way has written is not yet part of the store.
    std::uint64_t readable(const posix::File& file) const;

    /// One that starts from nothing, and leaves what this one's Readers see alone.
    Survey independent() const {
        Survey other(pattern_, own_);
        other.own_end_ = own_end_;
        return other;
    }
    void expire() { current_ = false; }
    /// For when a file has been rewritten.
    void forget() {
        current_ = false;
        contents_.reset();
        snapshot_.reset();
    }
    /// Where this process's commits end, or nothing once it has closed its file.
    void note_own_end(std::optional<std::uint64_t> end) {
        own_changed_ = own_changed_ || end;
        own_end_ = end;
    }

private:
    struct Progress {
        Stamp stamp;
        std::uint64_t whole_end = 0;
        std::uint64_t last_offset = 0;
        HeaderBytes last_header{};
        std::optional<Flaw> flaw;
    };

    void read_all();
    bool catch_up(std::size_t number);

    std::string pattern_;
    std::string own_;
    std::optional<std::uint64_t> own_end_;
    bool own_changed_ = false;
    bool current_ = false;
    std::shared_ptr<Contents> contents_;
    Contents::Catalog::Limit limit_ = 0;
    std::vector<Progress> progress_;
    std::shared_ptr<const Snapshot> snapshot_;
};

} // namespace cairn::ngsr
