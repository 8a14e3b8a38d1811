#include <cairn/host.hpp>

#include <cstdio>
#include <mutex>
#include <utility>

namespace cairn {
namespace {

struct SharedLog {
    std::mutex mutex;
    LogSink sink;
};

SharedLog& shared_log() {
    // Never destroyed: a backend in a static object may log while the process exits.
    static auto* const log = new SharedLog;
    return *log;
}

} // namespace

void set_log(LogSink sink) {
    SharedLog& log = shared_log();
    const std::lock_guard lock(log.mutex);
    std::swap(log.sink, sink);
}

void write_log(std::string_view message) noexcept {
    guarded([&] {
        SharedLog& log = shared_log();
        const std::lock_guard lock(log.mutex);
        if (log.sink) log.sink(message);
        else std::fprintf(stderr, "cairn: %s\n", printable(message).c_str());
    });
}

} // namespace cairn
