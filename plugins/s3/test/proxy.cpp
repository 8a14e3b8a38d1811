#include "s3/test/proxy.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <future>
#include <stdexcept>

namespace cairn::test {

namespace {

sockaddr_in on_loopback(int port) {
    return {AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}, {}};
}

int server_port() {
    constexpr std::string_view start = "http://127.0.0.1:";
    const char* url = std::getenv("AWS_ENDPOINT_URL");
    if (!url || !std::getenv("CAIRN_TEST_LAUNCHER_PID") || !std::string_view(url).starts_with(start)) {
        throw std::runtime_error("run this through CTest, or through plugins/s3/test/with-minio");
    }
    return std::stoi(url + start.size());
}

void send_all(int socket, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t sent = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (sent <= 0) return;
        bytes.remove_prefix(sent);
    }
}

/// False once the other side has hung up.
bool receive_more(int socket, std::string& into) {
    std::array<char, 64 << 10> piece; // NOLINT(*-member-init): filled below.
    const ssize_t count = ::recv(socket, piece.data(), piece.size(), 0);
    if (count > 0) into.append(piece.data(), count);
    return count > 0;
}

bool receive_request(int socket, Request& request) {
    std::string text;
    while (text.find("\r\n\r\n") == std::string::npos) {
        if (!receive_more(socket, text)) return false;
    }
    const std::size_t line_end = text.find("\r\n");
    const std::size_t head_end = text.find("\r\n\r\n");
    request = {text.substr(0, line_end), text.substr(line_end, head_end - line_end), text.substr(head_end + 4)};
    constexpr const char* length_header = "\ncontent-length:";
    const char* length = ::strcasestr(request.headers.c_str(), length_header);
    const std::size_t size = length ? std::stoul(length + std::strlen(length_header)) : 0;
    request.body.reserve(size);
    while (request.body.size() < size) {
        if (!receive_more(socket, request.body)) return false;
    }
    return true;
}

} // namespace

bool Request::is(std::string_view method, std::string_view part) const {
    return line.starts_with(method) && line.find(part) != std::string::npos;
}

std::string Request::forward() const {
    const sockaddr_in address = on_loopback(server_port());
    const int server = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    std::string reply;
    if (::connect(server, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
        send_all(server, line + headers + "\r\nConnection: close\r\n\r\n");
        send_all(server, body);
        while (receive_more(server, reply)) {
        }
    }
    ::close(server);
    return reply;
}

std::string answer(int status, std::string_view body) {
    return "HTTP/1.1 " + std::to_string(status) +
           " Status\r\nConnection: close\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" +
           std::string(body);
}

std::string refusal(int status, const std::string& code) {
    return answer(status, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Error><Code>" + code +
                              "</Code><Message>The proxy says so.</Message></Error>");
}

Proxy::Proxy() : listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    server_port();
    sockaddr_in address = on_loopback(0);
    socklen_t size = sizeof address;
    auto* any_address = reinterpret_cast<sockaddr*>(&address);
    if (::bind(listener_, any_address, size) != 0 || ::listen(listener_, SOMAXCONN) != 0 ||
        ::getsockname(listener_, any_address, &size) != 0) {
        throw std::system_error(errno, std::generic_category(), "listen on loopback");
    }
    port_ = ntohs(address.sin_port);
    acceptor_ = std::jthread([this] { accept_all(); });
}

Proxy::~Proxy() {
    stop_listening();
    acceptor_.join();
    ::close(listener_);
}

void Proxy::set_rule(Rule rule) {
    const std::lock_guard lock(mutex_);
    rule_ = std::move(rule);
}

void Proxy::stop_listening() {
    ::shutdown(listener_, SHUT_RDWR);
}

void Proxy::accept_all() {
    std::list<std::future<void>> serving;
    for (int client = 0; (client = ::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
        serving.remove_if(
            [](const auto& one) { return one.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
        serving.push_back(std::async(std::launch::async, [this, client] { serve(client); }));
    }
}

void Proxy::serve(int client) {
    if (Request request; receive_request(client, request)) {
        ++requests_;
        bytes_up_ += request.body.size();
        std::unique_lock lock(mutex_);
        const Rule rule = rule_;
        lock.unlock();
        const std::string reply = rule(request);
        bytes_down_ += reply.size();
        send_all(client, reply);
    }
    ::shutdown(client, SHUT_RDWR); // A forked child may hold it open too.
    ::close(client);
}

} // namespace cairn::test
