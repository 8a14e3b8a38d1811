#include "s3/bucket.hpp"

#include "s3/sdk.hpp"

#include <cairn/text.hpp>

#include <aws/core/utils/stream/PreallocatedStreamBuf.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartCopyRequest.h>
#include <aws/s3/model/UploadPartRequest.h>

#include <random>
#include <sstream>

namespace cairn::s3 {

namespace {

using namespace Aws::S3::Model;
using namespace std::chrono_literals;
using Aws::S3::S3Client;
using Aws::S3::S3Errors;

/// Why one try of a request failed.
struct Setback {
    std::string cause;
    bool may_pass;
};
using Tried = std::optional<Setback>;

const Setback incomplete_answer{"the answer was incomplete", true};

Setback setback_from(const Aws::S3::S3Error& error) {
    const std::string& message = error.GetMessage();
    if (error.GetErrorType() == S3Errors::NETWORK_CONNECTION) {
        const bool is_certificate = message.starts_with("curlCode: 60,") || message.starts_with("curlCode: 77,");
        if (!is_certificate) return {message, true};
        return {message + ". To trust a private authority, set ca_file or AWS_CA_BUNDLE", false};
    }
    const int status = static_cast<int>(error.GetResponseCode());
    std::string cause = status > 0 ? "HTTP " + std::to_string(status) + " " : "";
    if (!error.GetExceptionName().empty()) cause += error.GetExceptionName() + ": ";
    // The SDK puts this before the service's words when it does not know the error's name.
    const std::string preamble = "Unable to parse ExceptionName: " + error.GetExceptionName() + " Message: ";
    cause += message.substr(message.starts_with(preamble) ? preamble.size() : 0, 300);
    if (error.ResponseHeaderExists("x-amz-bucket-region") && (status == 301 || status == 400)) {
        cause += " (the bucket's region is " + error.GetResponseHeaders().at("x-amz-bucket-region") + ")";
    }
    // An error in the body of a success is a failure that came after the head was sent.
    const bool is_passing = status / 100 == 2 || status == 408 || status == 429 || (status >= 500 && status != 501);
    // The service gives up on a body that stalls, as when the job is suspended.
    const bool was_cut = error.GetExceptionName() == "IncompleteBody" || error.GetExceptionName() == "Xml Parse Error";
    return {cause, is_passing || was_cut || error.ShouldRetry()};
}

template <class Outcome> Tried tried(const Outcome& outcome) {
    return outcome.IsSuccess() ? Tried{} : setback_from(outcome.GetError());
}

/// For answers that prove themselves by a field: the SDK takes an empty or foreign body for a success.
template <class Outcome> Tried tried(const Outcome& outcome, const std::string& proof) {
    return outcome.IsSuccess() && proof.empty() ? incomplete_answer : tried(outcome);
}

/// Bytes in memory, as the body of a request.
class Body final : public Aws::IOStream {
public:
    explicit Body(std::span<const char> bytes)
        : Aws::IOStream(&buffer_),
          buffer_(reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data())), bytes.size()) {}

private:
    Aws::Utils::Stream::PreallocatedStreamBuf buffer_;
};

template <class Request> void set_body(Request& request, std::span<const char> bytes) {
    request.SetBody(std::make_shared<Body>(bytes));
    request.SetContentLength(static_cast<long long>(bytes.size()));
}

/// Puts a response straight into the caller's memory. It also keeps the start, where the SDK looks for an error.
class Receiver final : public std::stringbuf {
public:
    explicit Receiver(std::span<char> into) : into_(into) {}
    std::size_t received() const { return received_; }

private:
    std::streamsize xsputn(const char* bytes, std::streamsize count) override {
        constexpr std::size_t longest_error = 4096;
        const auto size = static_cast<std::size_t>(count);
        if (received_ < longest_error) std::stringbuf::xsputn(bytes, std::min<std::streamsize>(count, longest_error));
        if (received_ + size <= into_.size()) std::copy_n(bytes, size, into_.data() + received_);
        received_ += size;
        return count;
    }

    std::span<char> into_;
    std::size_t received_ = 0;
};

std::string byte_range(std::uint64_t offset, std::uint64_t size) {
    return "bytes=" + std::to_string(offset) + '-' + std::to_string(offset + size - 1);
}

} // namespace

Bucket::Bucket(const ConnectionOptions& options) : location_(printable(options.url)), timeout_(options.timeout) {
    const auto refuse = [&](const char* why) { fail(io_error("open " + location_ + ": " + why)); };
    constexpr std::string_view scheme = "s3://";
    if (!options.url.starts_with(scheme)) refuse("the path must have the form s3://bucket/prefix");
    std::istringstream parts(options.url.substr(scheme.size()));
    std::getline(parts, bucket_, '/');
    if (bucket_.empty()) refuse("the path names no bucket");
    for (std::string part; std::getline(parts, part, '/');) {
        if (part == "." || part == "..") refuse("a prefix cannot have '.' or '..' as a part");
        if (!part.empty()) prefix_ += part + '/';
    }
    // A key has at most 1,024 bytes, and a segment's name needs up to 200 of them.
    if (prefix_.size() > 800) refuse("the prefix is over the limit of 800 bytes");
    const SdkInUse sdk;
    if (!sdk) refuse("the process is exiting");
    connection_.reset(new Connection(options));
}

Bucket::~Bucket() {
    if (const SdkInUse sdk; sdk) connection_.reset();
    else static_cast<void>(connection_.release());
}

std::string Bucket::location(const std::string& name) const {
    return printable("s3://" + bucket_ + '/' + prefix_ + name);
}

template <class Request> Request Bucket::request_for(const std::string& name) const {
    Request request;
    request.SetBucket(bucket_);
    request.SetKey(prefix_ + name);
    return request;
}

template <class Attempt>
void Bucket::persist(const char* verb, const std::string& name, std::chrono::milliseconds patience,
                     const Attempt& attempt) const {
    using Clock = std::chrono::steady_clock;
    require_own_process();
    const std::string action = std::string(verb) + ' ' + location(name);
    std::optional<Clock::time_point> first_failure;
    std::chrono::milliseconds longest_pause = 50ms;
    for (int tries = 1;; ++tries, longest_pause = std::min(2 * longest_pause, 4000ms)) {
        const Tried setback = [&]() -> Tried {
            const SdkInUse sdk;
            if (!sdk) return Setback{"the process is exiting; call finalize() before that", false};
            connection_->require_credentials(action);
            return attempt(*connection_->client);
        }();
        if (!setback) return;
        if (!first_failure) first_failure = Clock::now();
        // At random, so that hundreds of ranks do not all come back at once.
        std::random_device random;
        const auto pause = longest_pause / 2 + longest_pause * (random() % 50) / 100;
        const auto waited = std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - *first_failure);
        if (!setback->may_pass || waited + pause > patience) {
            fail(io_error(action + " at " + connection_->service + ": " + printable(setback->cause) +
                          (tries > 1 ? " (tried " + std::to_string(tries) + " times)" : "")));
        }
        std::this_thread::sleep_for(pause);
    }
}

std::vector<Object> Bucket::list() const {
    std::vector<Object> objects;
    ListObjectsV2Request request;
    request.WithBucket(bucket_).WithPrefix(prefix_).WithDelimiter("/");
    const auto add = [&](const std::string& key, std::uint64_t size) {
        // Consoles show an empty folder by an object that is named as the prefix itself.
        if (key.size() > prefix_.size()) objects.push_back({key.substr(prefix_.size()), size});
    };
    for (bool more = true; more;) {
        persist("list", "", timeout_, [&](const S3Client& client) -> Tried {
            const auto outcome = client.ListObjectsV2(request);
            const ListObjectsV2Result& page = outcome.GetResult();
            if (Tried setback = tried(outcome, page.GetName())) return setback;
            more = page.GetIsTruncated();
            const std::string& next = page.GetNextContinuationToken();
            if (more && (next.empty() || next == request.GetContinuationToken())) return incomplete_answer;
            for (const auto& object : page.GetContents()) add(object.GetKey(), object.GetSize());
            for (const CommonPrefix& folder : page.GetCommonPrefixes()) add(folder.GetPrefix(), 0);
            request.SetContinuationToken(next);
            return {};
        });
    }
    return objects;
}

std::optional<std::uint64_t> Bucket::size_of(const std::string& name) const {
    std::optional<std::uint64_t> size;
    persist("look for", name, timeout_, [&](const S3Client& client) -> Tried {
        const auto outcome = client.HeadObject(request_for<HeadObjectRequest>(name));
        if (outcome.IsSuccess()) size = outcome.GetResult().GetContentLength();
        else if (outcome.GetError().GetResponseCode() == Aws::Http::HttpResponseCode::NOT_FOUND) return {};
        return tried(outcome);
    });
    return size;
}

void Bucket::get(const std::string& name, std::uint64_t offset, std::span<char> into, Retry retry) const {
    persist("read", name, retry == Retry::never ? 0ms : timeout_, [&](const S3Client& client) -> Tried {
        Receiver receiver(into);
        auto request = request_for<GetObjectRequest>(name);
        request.SetRange(byte_range(offset, into.size()));
        request.SetResponseStreamFactory([&] { return Aws::New<Aws::IOStream>("cairn", &receiver); });
        const auto outcome = client.GetObject(request);
        if (outcome.IsSuccess()) return receiver.received() == into.size() ? Tried{} : incomplete_answer;
        if (outcome.GetError().GetErrorType() != S3Errors::NO_SUCH_KEY) return tried(outcome);
        return Setback{"it has gone. If the store was pruned or compacted meanwhile, refresh or open it again", false};
    });
}

void Bucket::put(const std::string& name, std::span<const char> bytes) const {
    persist("upload", name, timeout_, [&](const S3Client& client) {
        auto request = request_for<PutObjectRequest>(name);
        set_body(request, bytes);
        const auto outcome = client.PutObject(request);
        return tried(outcome, outcome.GetResult().GetETag());
    });
}

void Bucket::remove(const std::string& name) const {
    persist("remove", name, timeout_,
            [&](const S3Client& client) { return tried(client.DeleteObject(request_for<DeleteObjectRequest>(name))); });
}

Upload Bucket::start_upload(const std::string& name) const {
    Upload upload{name, ""};
    persist("upload", name, timeout_, [&](const S3Client& client) {
        const auto outcome = client.CreateMultipartUpload(request_for<CreateMultipartUploadRequest>(name));
        return tried(outcome, upload.id = outcome.GetResult().GetUploadId());
    });
    return upload;
}

std::string Bucket::put_part(const Upload& upload, int number, std::span<const char> bytes) const {
    std::string tag;
    persist("upload a part of", upload.name, timeout_, [&](const S3Client& client) {
        auto request = request_for<UploadPartRequest>(upload.name);
        set_body(request.WithUploadId(upload.id).WithPartNumber(number), bytes);
        const auto outcome = client.UploadPart(request);
        return tried(outcome, tag = outcome.GetResult().GetETag());
    });
    return tag;
}

std::string Bucket::copy_part(const Upload& upload, int number, const std::string& source, std::uint64_t offset,
                              std::uint64_t size) const {
    std::string tag;
    persist("copy a part of", upload.name, timeout_, [&](const S3Client& client) {
        auto request = request_for<UploadPartCopyRequest>(upload.name);
        request.WithUploadId(upload.id).WithPartNumber(number);
        request.WithCopySource(bucket_ + '/' + prefix_ + source).WithCopySourceRange(byte_range(offset, size));
        const auto outcome = client.UploadPartCopy(request);
        return tried(outcome, tag = outcome.GetResult().GetCopyPartResult().GetETag());
    });
    return tag;
}

void Bucket::complete(const Upload& upload, const std::vector<std::string>& tags) const {
    CompletedMultipartUpload parts;
    int number = 0;
    for (const std::string& tag : tags) parts.AddParts(CompletedPart().WithPartNumber(++number).WithETag(tag));
    auto request = request_for<CompleteMultipartUploadRequest>(upload.name);
    request.WithUploadId(upload.id).WithMultipartUpload(parts);
    persist("complete the upload of", upload.name, timeout_, [&](const S3Client& client) -> Tried {
        const auto outcome = client.CompleteMultipartUpload(request);
        // An earlier try may have worked, and its answer been lost.
        const bool is_over = !outcome.IsSuccess() && outcome.GetError().GetErrorType() == S3Errors::NO_SUCH_UPLOAD;
        if (is_over && size_of(upload.name)) return {};
        return tried(outcome, outcome.GetResult().GetETag());
    });
}

void Bucket::abort(const Upload& upload) const noexcept {
    guarded([&] {
        persist("abort the upload of", upload.name, timeout_ / 10, [&](const S3Client& client) {
            auto request = request_for<AbortMultipartUploadRequest>(upload.name);
            return tried(client.AbortMultipartUpload(request.WithUploadId(upload.id)));
        });
    });
}

} // namespace cairn::s3
