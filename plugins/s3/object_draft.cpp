#include "s3/object_draft.hpp"

namespace cairn::s3 {

namespace {

constexpr std::size_t part_size = 8 << 20;
constexpr std::size_t parts_at_once = 6;
constexpr std::size_t most_waiting_parts = 8;
// An object has at most 10,000 parts, so they grow as it does.
constexpr std::size_t parts_per_doubling = 1000;
constexpr std::uint64_t copied_part_size = 64 << 20;

} // namespace

PartedUpload::PartedUpload(const Bucket& bucket, Workers& workers, const std::string& name)
    : bucket_(bucket), workers_(workers), upload_(bucket.start_upload(name)) {}

PartedUpload::~PartedUpload() {
    if (is_complete_ || bucket_.is_inherited()) return;
    for (const auto& part : sending_) part.wait();
    bucket_.abort(upload_);
}

void PartedUpload::add(Send send) {
    if (sending_.size() == parts_at_once) collect_oldest();
    const auto number = static_cast<int>(tags_.size() + sending_.size() + 1);
    // The exchange frees the part's bytes as soon as they are sent.
    sending_.push_back(workers_.submit([upload = upload_, number, send = std::move(send)]() mutable {
        return std::exchange(send, nullptr)(upload, number);
    }));
}

void PartedUpload::complete() {
    while (!sending_.empty()) collect_oldest();
    bucket_.complete(upload_, tags_);
    is_complete_ = true;
}

void PartedUpload::collect_oldest() {
    std::future<std::string> oldest = std::move(sending_.front());
    sending_.pop_front();
    tags_.push_back(oldest.get());
}

ObjectDraft::ObjectDraft(const Bucket& bucket, Workers& workers, const segment::SegmentName& name)
    : bucket_(bucket), workers_(workers), name_(name) {
    open_part();
}

void ObjectDraft::overflow(std::span<const char> bytes) {
    while (!bytes.empty()) {
        if (room_.empty()) {
            close_part();
            const bool can_wait = !upload_ && name_.state != segment::State::sealed && parts_ < most_waiting_parts;
            if (!can_wait) send_parts(name_.text());
            open_part();
        }
        const std::size_t count = std::min(bytes.size(), room_.size());
        std::copy_n(bytes.begin(), count, room_.begin());
        bytes = bytes.subspan(count);
        room_ = room_.subspan(count);
    }
}

void ObjectDraft::open_part() {
    filling_ = BigVector<char>(part_size << (parts_ / parts_per_doubling));
    room_ = filling_;
}

void ObjectDraft::close_part() {
    filling_.resize(filling_.size() - room_.size());
    room_ = {};
    size_ += filling_.size();
    ++parts_;
    waiting_.push_back(std::move(filling_));
}

void ObjectDraft::send_parts(const std::string& name) {
    if (!upload_) upload_.emplace(bucket_, workers_, name);
    for (BigVector<char>& part : std::exchange(waiting_, {})) {
        upload_->add([&bucket = bucket_, bytes = std::move(part)](const Upload& upload, int number) {
            return bucket.put_part(upload, number, bytes);
        });
    }
}

std::uint64_t ObjectDraft::publish(const segment::SegmentName& sealed) {
    const std::string name = sealed.text();
    const bool is_elsewhere = upload_ && name != name_.text();
    if (is_elsewhere && name_.state == segment::State::sealed) {
        fail(io_error("upload " + bucket_.location(name) + ": it was begun as " + name_.text()));
    }
    close_part();
    if (parts_ == 1) {
        bucket_.put(name, waiting_.front());
        return size_;
    }
    send_parts(name);
    upload_->complete();
    if (is_elsewhere) move_to(name);
    return size_;
}

void ObjectDraft::move_to(const std::string& name) {
    const std::string source = name_.text();
    const Result<void> copied = guarded([&] {
        PartedUpload copy(bucket_, workers_, name);
        const std::uint64_t stride = std::max(copied_part_size, size_ / 9000);
        for (std::uint64_t offset = 0; offset < size_; offset += stride) {
            copy.add([&, offset, size = std::min(stride, size_ - offset)](const Upload& upload, int number) {
                return bucket_.copy_part(upload, number, source, offset, size);
            });
        }
        copy.complete();
    });
    // Readers pass over one that stays, and maintenance sweeps it up.
    guarded([&] { bucket_.remove(source); });
    copied.value();
}

} // namespace cairn::s3
