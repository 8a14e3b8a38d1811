// The objects under one prefix. Each call retries what may pass, and raises IOError with the object and the cause.
#pragma once

#include "common/threads.hpp"
#include "s3/connection.hpp"

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace cairn::s3 {

struct Object {
    std::string name; ///< Within the prefix. That of a "folder" ends in `/`.
    std::uint64_t size = 0;
};

/// An object that is being uploaded in parts. Nobody sees it until it is complete.
struct Upload {
    std::string name;
    std::string id;
};

enum class Retry { never, until_timeout };

/// Any thread may call it.
class Bucket {
public:
    explicit Bucket(const ConnectionOptions& options);
    ~Bucket();
    Bucket(const Bucket&) = delete;
    Bucket& operator=(const Bucket&) = delete;

    std::string location(const std::string& name) const;
    bool is_inherited() const { return connection_.get_deleter().is_another(); }
    /// Raises IOError in the child of a fork.
    void require_own_process() const { connection_.get_deleter().require(location_); }

    std::vector<Object> list() const;
    std::optional<std::uint64_t> size_of(const std::string& name) const;
    /// Fills all of `into`.
    void get(const std::string& name, std::uint64_t offset, std::span<char> into, Retry retry) const;
    void put(const std::string& name, std::span<const char> bytes) const;
    void remove(const std::string& name) const;

    Upload start_upload(const std::string& name) const;
    /// Parts count from 1. Each returns its tag.
    std::string put_part(const Upload& upload, int number, std::span<const char> bytes) const;
    std::string copy_part(const Upload& upload, int number, const std::string& source, std::uint64_t offset,
                          std::uint64_t size) const;
    /// REQUIRES: nobody else makes an object of this name.
    void complete(const Upload& upload, const std::vector<std::string>& tags) const;
    /// Frees the parts, if the service answers soon.
    void abort(const Upload& upload) const noexcept;

private:
    template <class Request> Request request_for(const std::string& name) const;
    template <class Attempt>
    void persist(const char* verb, const std::string& name, std::chrono::milliseconds patience,
                 const Attempt& attempt) const;

    std::string bucket_;
    std::string prefix_; // Empty, or ends in `/`.
    std::string location_;
    std::chrono::milliseconds timeout_;
    ProcessLocal<Connection> connection_;
};

} // namespace cairn::s3
