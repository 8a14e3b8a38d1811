// Where a store is, and who asks for it.
#pragma once

#include <chrono>
#include <memory>
#include <string>

namespace Aws::S3 {
class S3Client;
}
namespace Aws::Auth {
class AWSCredentialsProvider;
}

namespace cairn::s3 {

/// What is left empty comes from the AWS variables and profile files.
struct ConnectionOptions {
    std::string url; ///< s3://bucket/prefix
    std::string endpoint = {};
    std::string region = {};
    std::string profile = {};
    std::string access_key = {};
    std::string secret_key = {};
    std::string session_token = {};
    std::string ca_file = {};
    bool instance_credentials = false;
    std::chrono::milliseconds timeout = std::chrono::seconds(30);
};

/// A client that tries each request once. Making it sends nothing, unless `instance_credentials` is set.
/// REQUIRES: an SdkInUse, while it is made, called or destroyed.
struct Connection {
    explicit Connection(const ConnectionOptions& options);

    /// Says what to do about it, if no source has credentials.
    void require_credentials(const std::string& action) const;

    std::string service; ///< For messages.
    std::string where_credentials_were_sought;
    std::shared_ptr<Aws::Auth::AWSCredentialsProvider> credentials;
    std::shared_ptr<Aws::S3::S3Client> client;
};

} // namespace cairn::s3
