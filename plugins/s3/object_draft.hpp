// A segment on its way to becoming an object, in bounded memory.
#pragma once

#include "common/big_vector.hpp"
#include "common/segment/volume.hpp"
#include "s3/bucket.hpp"

namespace cairn::s3 {

/// The parts of one object, of which a few are sent at once. Destroying it incomplete aborts the upload.
class PartedUpload {
public:
    /// Sends part `number` of `upload`, and returns its tag.
    using Send = std::function<std::string(const Upload& upload, int number)>;

    PartedUpload(const Bucket& bucket, Workers& workers, const std::string& name);
    ~PartedUpload();
    PartedUpload(const PartedUpload&) = delete;
    PartedUpload& operator=(const PartedUpload&) = delete;

    /// Waits while too many are under way.
    void add(Send send);
    void complete();

private:
    void collect_oldest();

    const Bucket& bucket_;
    Workers& workers_;
    Upload upload_;
    std::deque<std::future<std::string>> sending_;
    std::vector<std::string> tags_;
    bool is_complete_ = false;
};

/// An upload needs its name at the start, and a segment has its sealed name only at the end. Where that name is
/// foreseen, parts leave as they fill. Otherwise they wait; and if too many do, they go to the temporary name, from
/// which the service copies them.
class ObjectDraft final : public segment::Draft {
public:
    /// `name` is the temporary one, or the sealed one that `publish` will be given.
    ObjectDraft(const Bucket& bucket, Workers& workers, const segment::SegmentName& name);

    std::uint64_t publish(const segment::SegmentName& sealed) override;

    // An object is seen whole or not at all, so there is nothing to pass on early or to go back to.
    void flush() override {}
    void keep() override {}
    bool rewind() override { return false; }

private:
    void overflow(std::span<const char> bytes) override;
    void open_part();
    void close_part();
    void send_parts(const std::string& name);
    void move_to(const std::string& name);

    const Bucket& bucket_;
    Workers& workers_;
    segment::SegmentName name_;
    BigVector<char> filling_;
    std::vector<BigVector<char>> waiting_;
    std::size_t parts_ = 0;
    std::uint64_t size_ = 0; // Of the closed parts.
    std::optional<PartedUpload> upload_;
};

} // namespace cairn::s3
