// Where the endpoint and the credentials come from. Each case runs the `cairn` program in an environment of its own.
#include "s3/test/cloud.hpp"

namespace cairn::test {
namespace {

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

/// `settings` are further arguments of `env`.
Finished check_without_keys(const std::string& store, Texts settings = {}) {
    settings.insert(settings.begin(), {"env", "-u", "AWS_ACCESS_KEY_ID", "-u", "AWS_SECRET_ACCESS_KEY"});
    settings.insert(settings.end(), {cairn_program, "check", store});
    return run_program(settings);
}

TEST_CASE_FIXTURE(Cloud, "missing credentials are an error that names the opt-in") {
    check_run(check_without_keys(config(s3())), 5, "instance_credentials");
    CHECK(proxy.requests() == 0);
}

TEST_CASE_FIXTURE(Cloud, "a profile gives credentials and a region") {
    write_file(folder / "credentials", "[work]\naws_access_key_id = " + variable("AWS_ACCESS_KEY_ID") +
                                           "\naws_secret_access_key = " + variable("AWS_SECRET_ACCESS_KEY") + "\n");
    write_file(folder / "aws-config", "[profile work]\nregion = eu-north-1\n");
    proxy.set_rule([](const Request& request) {
        return mentions(request.headers, "/eu-north-1/s3/") ? request.forward() : refusal(403, "WrongRegion");
    });
    Texts files{"AWS_SHARED_CREDENTIALS_FILE=" + folder / "credentials", "AWS_CONFIG_FILE=" + folder / "aws-config"};
    check_run(check_without_keys(config(s3(R"(, "profile": "work")")), files), 0, "does not exist yet");
    check_run(check_without_keys(config(s3(R"(, "profile": "play")")), files), 5, "profile 'play'");
    files.emplace_back("AWS_PROFILE=work");
    check_run(check_without_keys(config(s3()), files), 0, "does not exist yet");
    check_run(check_without_keys(config(s3(R"(, "region": "us-west-2")")), files), 5, "WrongRegion");
}

TEST_CASE_FIXTURE(Cloud, "a wrong secret is refused, and never shown") {
    const Finished run = check_without_keys(config(s3(R"(, "access_key": "cairn-test", "secret_key": "hush-hush")")));
    check_run(run, 5, "SignatureDoesNotMatch");
    CHECK_FALSE(mentions(run.out + run.err, "hush-hush"));
}

TEST_CASE_FIXTURE(Cloud, "slips in a config are refused on opening") {
    check_error(open_backend("s3:" + folder / "local"), Kind::IOError, "s3://bucket/prefix");
    check_error(open_backend("s3://cairn/a/../b"), Kind::IOError, "'..'");
    check_error(open_backend(url + '/' + std::string(800, 'x')), Kind::IOError, "over the limit");
    check_error(open_backend(config(s3(R"(, "access_key": "alone")"))), Kind::IOError, "go together");
    const auto with_endpoint = [&](const std::string& endpoint) {
        return open_backend(
            config(R"({"plugin": "s3", "options": {"path": "s3://cairn", "endpoint": ")" + endpoint + "\"}}"));
    };
    const std::string host = proxy.url().substr(std::string_view("http://").size());
    check_error(with_endpoint(host), Kind::IOError, "must start with https://");
    check_error(with_endpoint("http://me:hush@" + host), Kind::IOError, "must not hold a user name");
}

bool has_own_network() {
    const bool has = !variable("CAIRN_TEST_OWN_NETWORK").empty();
    if (!has) MESSAGE("skipped: this needs a network of its own, and so root");
    return has;
}

std::string role_credentials() {
    return answer(200, R"({"Code": "Success", "AccessKeyId": ")" + variable("AWS_ACCESS_KEY_ID") +
                           R"(", "SecretAccessKey": ")" + variable("AWS_SECRET_ACCESS_KEY") +
                           R"(", "Token": "", "Expiration": "2100-01-01T00:00:00Z"})");
}

TEST_CASE_FIXTURE(Cloud, "the metadata service is asked only on request") {
    if (!has_own_network()) return;
    Proxy metadata;
    metadata.set_rule([](const Request& request) {
        if (request.is("PUT", "/api/token")) return answer(200, "token");
        if (request.is("GET", "/availability-zone")) return answer(200, "us-east-1a");
        if (!request.is("GET", "/security-credentials/role")) return answer(200, "role");
        return role_credentials();
    });
    const Texts mocked{"AWS_EC2_METADATA_DISABLED=false", "AWS_EC2_METADATA_SERVICE_ENDPOINT=" + metadata.url()};
    check_run(check_without_keys(config(s3()), mocked), 5, "instance_credentials");
    CHECK(metadata.requests() == 0);
    check_run(check_without_keys(config(s3(R"(, "instance_credentials": true)")), mocked), 0, "does not exist yet");
    CHECK(metadata.requests() > 0);
}

TEST_CASE_FIXTURE(Cloud, "a container's role is asked for with its token, and only on request") {
    if (!has_own_network()) return;
    write_file(folder / "token", "open-sesame");
    for (const std::string& token : Texts{"AWS_CONTAINER_AUTHORIZATION_TOKEN=open-sesame",
                                          "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=" + folder / "token"}) {
        CAPTURE(token);
        Proxy agent;
        agent.set_rule([](const Request& request) {
            return mentions(request.headers, "open-sesame") ? role_credentials() : answer(401, "");
        });
        const Texts mocked{"AWS_CONTAINER_CREDENTIALS_FULL_URI=" + agent.url() + "/role", token};
        check_run(check_without_keys(config(s3()), mocked), 5, "instance_credentials");
        CHECK(agent.requests() == 0);
        check_run(check_without_keys(config(s3(R"(, "instance_credentials": true)")), mocked), 0, "does not exist yet");
    }
}

TEST_CASE("TLS is verified") {
    const char* script = R"("$0" check s3://cairn/tls; echo "untrusted: $?"
        export AWS_CA_BUNDLE=$CAIRN_TEST_CERTIFICATE
        printf trusted | "$0" put s3://cairn/tls a --step 1 --time 1 && "$0" get s3://cairn/tls a)";
    const Finished run = run_program({WITH_MINIO, "--tls", MINIO, "sh", "-c", script, cairn_program});
    check_run(run, 0, "untrusted: 5");
    CHECK(mentions(run.err, "ca_file"));
    CHECK(run.out.ends_with("trusted"));
}

} // namespace
} // namespace cairn::test
