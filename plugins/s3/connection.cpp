#include "s3/connection.hpp"

#include <cairn/result.hpp>
#include <cairn/text.hpp>

#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/auth/GeneralHTTPCredentialsProvider.h>
#include <aws/core/auth/SSOCredentialsProvider.h>
#include <aws/core/auth/STSCredentialsProvider.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/config/ConfigAndCredentialsCacheManager.h>
#include <aws/core/platform/Environment.h>
#include <aws/s3/S3Client.h>

namespace cairn::s3 {

namespace {

using Aws::Environment::GetEnv;

std::string first_set(std::initializer_list<std::string> choices) {
    const auto* found = std::ranges::find_if(choices, [](const std::string& choice) { return !choice.empty(); });
    return found == choices.end() ? "" : *found;
}

class CredentialChain final : public Aws::Auth::AWSCredentialsProviderChain {
public:
    CredentialChain(const ConnectionOptions& options, const std::string& profile) {
        using namespace Aws::Auth;
        if (!options.access_key.empty()) {
            add<SimpleAWSCredentialsProvider>(options.access_key, options.secret_key, options.session_token);
            return;
        }
        if (options.profile.empty()) add<EnvironmentAWSCredentialsProvider>();
        add<ProfileConfigFileAWSCredentialsProvider>(profile.c_str());
        add<ProcessCredentialsProvider>(profile);
        // These two make clients of their own, which ask the metadata service for a region unless they find one.
        const bool finds_region = !first_set({GetEnv("AWS_REGION"), GetEnv("AWS_DEFAULT_REGION"),
                                              Aws::Config::GetCachedConfigValue("region")})
                                       .empty();
        if (finds_region || options.instance_credentials) {
            if (options.profile.empty()) add<STSAssumeRoleWebIdentityCredentialsProvider>();
            add<SSOCredentialsProvider>(profile);
        }
        if (options.instance_credentials) add_instance();
    }

private:
    template <class Provider, class... Arguments> void add(const Arguments&... arguments) {
        AddProvider(std::make_shared<Provider>(arguments...));
    }

    void add_instance() {
        const std::string relative = GetEnv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
        const std::string full = GetEnv("AWS_CONTAINER_CREDENTIALS_FULL_URI");
        if (relative.empty() && full.empty()) return add<Aws::Auth::InstanceProfileCredentialsProvider>();
        // The library takes the token and then its file, though its header may name them the other way round.
        const auto container = std::make_shared<Aws::Auth::GeneralHTTPCredentialsProvider>(
            relative, full, GetEnv("AWS_CONTAINER_AUTHORIZATION_TOKEN"),
            GetEnv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"));
        if (container->IsValid()) AddProvider(container);
    }
};

void check(const ConnectionOptions& options, const std::string& endpoint) {
    const auto refuse = [&](const std::string& why) { fail(io_error("open " + printable(options.url) + ": " + why)); };
    if (options.access_key.empty() != options.secret_key.empty()) refuse("access_key and secret_key go together");
    if (options.access_key.empty() && !options.session_token.empty()) refuse("session_token needs access_key");
    if (options.timeout.count() <= 0) refuse("the timeout must be more than 0");
    if (endpoint.find('@') != std::string::npos) refuse("the endpoint must not hold a user name or password");
    if (!endpoint.empty() && !endpoint.starts_with("https://") && !endpoint.starts_with("http://")) {
        refuse("the endpoint " + quote(endpoint) + " must start with https:// or http://");
    }
}

} // namespace

Connection::Connection(const ConnectionOptions& options) {
    const std::string profile = first_set({options.profile, Aws::Auth::GetConfigProfileName()});
    const auto from_profile = [&](const char* key) { return Aws::Config::GetCachedConfigValue(profile, key); };
    const std::string endpoint = first_set(
        {options.endpoint, GetEnv("AWS_ENDPOINT_URL_S3"), GetEnv("AWS_ENDPOINT_URL"), from_profile("endpoint_url")});
    check(options, endpoint);
    const std::string region =
        first_set({options.region, GetEnv("AWS_REGION"), GetEnv("AWS_DEFAULT_REGION"), from_profile("region")});

    Aws::Client::ClientConfigurationInitValues initial;
    initial.shouldDisableIMDS = !options.instance_credentials || !region.empty();
    Aws::S3::S3ClientConfiguration config(initial);
    if (!region.empty()) config.region = region;
    config.endpointOverride = endpoint;
    config.useVirtualAddressing = endpoint.empty();
    config.payloadSigningPolicy = Aws::Client::AWSAuthV4Signer::PayloadSigningPolicy::Never; // Only under TLS.
    config.caFile = first_set({options.ca_file, GetEnv("AWS_CA_BUNDLE"), from_profile("ca_bundle")});
    config.allowSystemProxy = true;
    config.disableExpectHeader = true;
    config.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(0);
    // The second is how long a transfer may stand still, which curl counts in whole seconds.
    config.connectTimeoutMs = config.requestTimeoutMs = std::max<long>(options.timeout.count() / 3, 1000);

    service = printable(endpoint.empty() ? "AWS in " + config.region : endpoint);
    where_credentials_were_sought =
        "Set the options access_key and secret_key, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or fill in the "
        "profile " +
        quote(profile) +
        (options.instance_credentials
             ? ". The instance's metadata service gave none"
             : ". The role of a cloud instance or container is used only if the option instance_credentials is true");
    credentials = std::make_shared<CredentialChain>(options, profile);
    client = std::make_shared<Aws::S3::S3Client>(credentials, std::make_shared<Aws::S3::S3EndpointProvider>(), config);
}

void Connection::require_credentials(const std::string& action) const {
    if (!credentials->GetAWSCredentials().IsEmpty()) return;
    fail(io_error(action + ": there are no credentials. " + where_credentials_were_sought));
}

} // namespace cairn::s3
