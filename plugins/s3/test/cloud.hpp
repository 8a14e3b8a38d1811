// A fresh prefix behind a proxy, for the tests of `s3` and `tiered`.
#pragma once

#include "common/test/store.hpp"
#include "s3/test/proxy.hpp"
#include "support/process.hpp"

#include <random>

namespace cairn::test {

using namespace std::chrono_literals;

inline constexpr const char* cairn_program = CAIRN_BINARY_DIR "/bin/cairn";
inline constexpr const char* demo_program = CAIRN_BINARY_DIR "/bin/cairn-demo";
inline constexpr const char* forgetful_engine = CAIRN_BINARY_DIR "/test/forgetful-engine";

/// Bytes that do not compress.
inline std::string noise(std::size_t size, unsigned seed = 1) {
    std::string block(std::min<std::size_t>(size, 200'003), '\0');
    std::minstd_rand random(seed);
    for (char& byte : block) byte = static_cast<char>(random() >> 8U);
    while (block.size() < size) block += block.substr(0, size - block.size());
    return block;
}

/// Waits for what another thread or process should bring about.
template <class Condition> bool eventually(const Condition& holds) {
    const auto deadline = std::chrono::steady_clock::now() + 30s;
    while (!holds()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::sleep_for(2ms);
    }
    return true;
}

inline std::string error_of(const RecordBackend::FinalizeResult& result) {
    return result ? "" : result.error().at(0).message;
}

inline void check_run(const Finished& run, int status, std::string_view part) {
    INFO(run.out, run.err);
    CHECK(run.status == status);
    CHECK(mentions(run.out + run.err, part));
}

struct Cloud {
    /// The store's `backend` object. `options` are further JSON members, each after a comma.
    std::string s3(const std::string& options = "") const {
        return R"({"plugin": "s3", "options": {"path": ")" + url + R"(", "endpoint": ")" + proxy.url() + '"' + options +
               "}}";
    }

    std::string config(const std::string& backend, const std::string& sections = "") const {
        write_file(folder / "config.json", R"({"backend": )" + backend + sections + "}");
        return folder / "config.json";
    }

    Store open(const std::string& options = "") const { return open_store(config(s3(options))); }
    /// As a new process would see it, and not through the proxy.
    Store direct() const { return open_store(url); }

    void refuse(const std::string& method, int status, const std::string& code) {
        proxy.set_rule(
            [=](const Request& request) { return request.is(method) ? refusal(status, code) : request.forward(); });
    }

    /// Uploads hang until `stalled` is cleared.
    void stall_uploads() {
        stalled = true;
        proxy.set_rule([this](const Request& request) {
            if (request.is("PUT")) {
                ++uploads_stalled;
                eventually([&] { return !stalled; });
            }
            return request.forward();
        });
    }

    TempFolder folder;
    std::string url = "s3://cairn/" + folder.path().filename().string();
    std::atomic<bool> stalled = false;
    std::atomic<int> uploads_stalled = 0;
    Proxy proxy;
};

} // namespace cairn::test
