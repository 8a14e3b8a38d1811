// What a config may say about an `s3` store.
#pragma once

#include "s3/connection.hpp"

#include <cairn/plugin/options.hpp>

namespace cairn::s3 {

inline std::vector<Option> declared_options() {
    using enum OptionType;
    return {
        {.name = "path", .type = uri, .help = "The store, as s3://bucket/prefix", .required = true},
        {.name = "endpoint", .help = "The URL of a service other than AWS; else AWS_ENDPOINT_URL, or the profile's"},
        {.name = "region", .help = "The bucket's region; else AWS_REGION, or the profile's"},
        {.name = "profile", .help = "A profile in the AWS config and credentials files; else AWS_PROFILE"},
        {.name = "access_key", .type = secret, .help = "A key's id; else AWS_ACCESS_KEY_ID, or the profile's"},
        {.name = "secret_key", .type = secret, .help = "The secret that goes with access_key"},
        {.name = "session_token", .type = secret, .help = "The token that goes with a temporary access_key"},
        {.name = "instance_credentials",
         .type = boolean,
         .help = "Ask the cloud's metadata service for credentials and a region, if nothing else gives them",
         .default_value = "false"},
        {.name = "ca_file", .type = path, .help = "The authorities to trust for TLS; else AWS_CA_BUNDLE"},
        {.name = "timeout",
         .type = duration,
         .help = "How long a request that keeps failing is tried again",
         .default_value = "30s"},
        {.name = "compression",
         .type = choice,
         .help = "How new objects are compressed; any kind can be read",
         .default_value = "zstd",
         .choices = "none|zstd|lz4"},
        {.name = "cache_size",
         .type = size,
         .help = "The most memory for what has been read, or read ahead; at least 32MiB is used",
         .default_value = "256MiB"}};
}

inline ConnectionOptions connection_options(const OpenContext& context) {
    const auto text = [&](const char* name) { return context.has(name) ? context.text(name) : ""; };
    return {.url = context.text("path"),
            .endpoint = text("endpoint"),
            .region = text("region"),
            .profile = text("profile"),
            .access_key = text("access_key"),
            .secret_key = text("secret_key"),
            .session_token = text("session_token"),
            .ca_file = text("ca_file"),
            .instance_credentials = context.flag("instance_credentials"),
            .timeout = context.duration("timeout")};
}

} // namespace cairn::s3
