#include "file/folder.hpp"

#include "common/segment/survey.hpp"
#include "file/file_source.hpp"
#include "file/segment_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>

namespace cairn::file {

using segment::SegmentName;
using segment::State;

namespace {

/// A third of the process's descriptors: a second store may be open, and the engine needs some.
std::size_t share_of_descriptors() {
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    return std::clamp<rlim_t>(limit.rlim_cur / 3, 1, 1024);
}

} // namespace

Folder::Folder(std::string path, bool helped, std::uint64_t read_cache)
    : path_(std::move(path)), helped_(helped), open_limit_(share_of_descriptors()),
      cache_budget_(std::make_shared<CacheBudget>(read_cache, helped)) {
    while (path_.size() > 1 && path_.back() == '/') path_.pop_back();
}

void Folder::make_store() const {
    posix::open_or_create(path_ + '/' + segment::marker_name(), O_RDONLY).close();
}

std::optional<std::vector<std::string>> Folder::list() {
    return posix::list_folder(path_);
}

std::shared_ptr<segment::Source> Folder::open(const SegmentName& name) {
    if (auto source = open_exactly(name)) return source;
    if (name.state == State::sealed || name.state == State::temporary) return nullptr;
    // Its writer renames it at most twice more, and neither time moves a frame.
    if (auto source = open_exactly(name.in_state(State::synced))) return source;
    for (const std::string& text : list().value_or(std::vector<std::string>{})) {
        const std::optional<SegmentName> other = SegmentName::parse(text);
        if (other && other->seed() == name.seed()) return open_exactly(*other);
    }
    return nullptr;
}

std::shared_ptr<segment::Source> Folder::open_exactly(const SegmentName& name) const {
    std::optional<posix::File> file = posix::File::open_if_present(path_ + '/' + name.text(), O_RDONLY);
    if (!file) return nullptr;
    auto source = std::make_shared<FileSource>(std::move(*file));
    if (name.state != State::sealed || name.codec != segment::Codec::none) return source;
    return std::make_shared<CachedSource>(std::move(source), cache_budget_);
}

std::unique_ptr<segment::Draft> Folder::create(const SegmentName& temporary) {
    return std::make_unique<SegmentFile>(path_, temporary, helped_);
}

void Folder::remove(const SegmentName& name) {
    posix::remove_file(path_ + '/' + name.text());
}

bool Folder::rename_aside(const SegmentName& name) {
    posix::File::open(path_ + '/' + name.text(), O_RDONLY).rename_to(path_ + '/' + name.set_aside().text());
    return true;
}

void Folder::sync() {
    posix::sync_folder(path_);
}

std::unique_ptr<common::Markers> Folder::markers() {
    return std::make_unique<common::FolderMarkers>(path_);
}

} // namespace cairn::file
