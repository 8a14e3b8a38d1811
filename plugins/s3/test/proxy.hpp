// An HTTP proxy on loopback, in front of the server that with-minio started. Rules delay, break or replace answers.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace cairn::test {

struct Request {
    std::string line; ///< Such as "GET /bucket/key?query HTTP/1.1".
    std::string headers;
    std::string body;

    /// Whether it has this method, and `part` in its target.
    bool is(std::string_view method, std::string_view part = {}) const;
    /// The server's whole answer, or nothing if it is down.
    std::string forward() const;
};

std::string answer(int status, std::string_view body);
/// An answer with one of S3's error codes.
std::string refusal(int status, const std::string& code);

/// Each connection carries one request. Any thread may call it.
class Proxy {
public:
    /// Returns the bytes to send before hanging up, which may be too few. Several calls run at once.
    using Rule = std::function<std::string(const Request&)>;

    Proxy();
    ~Proxy();
    Proxy(const Proxy&) = delete;
    Proxy& operator=(const Proxy&) = delete;

    std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }
    void set_rule(Rule rule);
    void forward_all() { set_rule(&Request::forward); }
    /// Refuses connections from here on.
    void stop_listening();

    std::size_t requests() const { return requests_; }
    std::size_t bytes_up() const { return bytes_up_; }
    std::size_t bytes_down() const { return bytes_down_; }

private:
    void accept_all();
    void serve(int client);

    int listener_;
    int port_ = 0;
    std::mutex mutex_;
    Rule rule_ = &Request::forward;
    std::atomic<std::size_t> requests_ = 0;
    std::atomic<std::size_t> bytes_up_ = 0;
    std::atomic<std::size_t> bytes_down_ = 0;
    std::jthread acceptor_;
};

} // namespace cairn::test
