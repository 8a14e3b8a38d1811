// bench-s3: `s3` beside one plain upload and download, `tiered` beside `file`, and one rank's share of a large run.
// It starts MinIO on loopback for itself.
#include "s3/bucket.hpp"
#include "s3/test/proxy.hpp"
#include "workload.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

namespace cairn::bench {
namespace {

using namespace std::chrono_literals;
using Store = std::shared_ptr<RecordBackend>;

constexpr std::size_t record_size = 1000;

/// One step's states, side by side in memory.
struct States {
    /// `random_share` of the eight-byte words are noise, and the rest are the same in every record.
    States(std::size_t count, double random_share, std::size_t first_id = 0) : bytes(count * record_size) {
        std::mt19937_64 random(1); // NOLINT(cert-*): the same bytes in every run.
        for (std::size_t at = 0; at < bytes.size(); at += 8) {
            const std::size_t place = at % record_size;
            const bool varies = static_cast<double>(place % 200) < 200 * random_share;
            const std::uint64_t word = varies ? random() : place * 0x9e3779b97f4a7c15U;
            std::memcpy(&bytes[at], &word, sizeof word);
        }
        for (std::size_t n = 0; n < count; ++n) ids.push_back(id_of(first_id + n));
    }

    static std::string id_of(std::size_t number) { return "cat-" + std::to_string(number) + ":bmi_c_cfe"; }
    RecordView record(std::size_t n) const {
        return {ids[n], 1, 3600, std::span(bytes).subspan(n * record_size, record_size), 1};
    }

    /// A relaxed commit for each record.
    void commit_to(RecordBackend& backend) const {
        for (std::size_t n = 0; n < ids.size(); ++n) {
            backend.with_writer({}, Durability::relaxed, [&](Writer& writer) { return writer.write(record(n)); })
                .value();
        }
    }

    /// A Reader for each id.
    void restore_from(RecordBackend& backend) const {
        for (std::size_t n = 0; n < ids.size(); ++n) {
            require_equal(backend.reader(exact_id(ids[n])).value()->find_latest(ids[n]).value(), record(n));
        }
    }

    std::vector<std::string> ids;
    std::vector<char> bytes;
};

void finalize(RecordBackend& backend) {
    if (const auto finalized = backend.finalize(); !finalized) fail(Failure(finalized.error().at(0)));
}

std::string fresh_url() {
    static int stores = 0;
    return "s3://cairn/" + std::to_string(++stores);
}

std::string s3_behind(const test::Proxy& proxy, const std::string& url) {
    return fmt::format(R"({{"plugin": "s3", "options": {{"path": "{}", "endpoint": "{}"}}}})", url, proxy.url());
}

Store open(const std::string& backend) {
    const Scratch config;
    std::ofstream(config.path()) << R"({"backend": )" << backend << '}';
    return open_backend(config.path()).value();
}

void delay(test::Proxy& proxy, std::chrono::milliseconds latency) {
    proxy.set_rule([latency](const test::Request& request) {
        std::this_thread::sleep_for(latency);
        return request.forward();
    });
}

/// Times go straight to the server, and counts come from a further run through the proxy.
void beside_plain_transfer(const char* kind, double random_share) {
    const States states(100'000, random_share);
    const s3::Bucket plain({fresh_url()});
    const double upload = best_time([&] { plain.put("plain", states.bytes); });
    std::vector<char> downloaded(states.bytes.size());
    const double download = best_time([&] { plain.get("plain", 0, downloaded, s3::Retry::never); });

    const auto save_to = [&](const Store& store) {
        states.commit_to(*store);
        finalize(*store);
    };
    std::string url;
    const double save = best_time([&] { url = fresh_url(); }, [&] { save_to(open_backend(url).value()); });
    const double restore = best_time([&] { states.restore_from(*open_backend(url).value()); });

    const test::Proxy up;
    const test::Proxy down;
    save_to(open(s3_behind(up, fresh_url())));
    states.restore_from(*open(s3_behind(down, url)));
    const auto show = [&](const char* job, std::size_t requests, std::size_t bytes, double time, double plain_time) {
        fmt::print("{:<14}{:<9}{:>9}{:>8.1f}{:>9.3f}{:>9.3f}{:>7.2f}\n", kind, job, requests,
                   static_cast<double>(bytes) / 1e6, time, plain_time, time / plain_time);
    };
    show("save", up.requests(), up.bytes_up(), save, upload);
    show("restore", down.requests(), down.bytes_down(), restore, download);
}

void time_blocked(std::size_t count) {
    const States states(count, 0.36);
    test::Proxy proxy;
    delay(proxy, 50ms);
    const Scratch folder;
    const auto blocked = [&](const std::string& backend) {
        const Store store = open(backend);
        const auto start = std::chrono::steady_clock::now();
        states.commit_to(*store);
        const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
        finalize(*store);
        folder.clear();
        return time.count();
    };
    double file = 1e9;
    double tiered = 1e9;
    for (int run = 0; run < 5; ++run) {
        file =
            std::min(file, blocked(fmt::format(R"({{"plugin": "file", "options": {{"path": "{}"}}}})", folder.path())));
        tiered = std::min(tiered,
                          blocked(fmt::format(R"({{"plugin": "tiered", "options": {{"path": "{}", "durable": {}}}}})",
                                              folder.path(), s3_behind(proxy, fresh_url()))));
    }
    fmt::print("{:>8}{:>12.1f}{:>11.1f}{:>7.2f}\n", count, tiered * 1e3, file * 1e3, tiered / file);
}

void one_rank_of_many() {
    constexpr std::size_t ranks = 400;
    constexpr std::size_t share = 6250;
    const std::string url = fresh_url();
    const States states(share, 0.36, ranks / 2 * share);
    const Store others = open_backend(url).value();
    for (std::size_t rank = 0; rank < ranks; ++rank) {
        if (rank == ranks / 2) continue;
        States(share, 0.36, rank * share).commit_to(*others);
        finalize(*others);
    }
    const auto measure = [&](const char* job, const auto& work) {
        test::Proxy proxy;
        delay(proxy, 50ms);
        const auto start = std::chrono::steady_clock::now();
        work(*open(s3_behind(proxy, url)));
        const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
        fmt::print("{:<9}{:>9}{:>8.1f}{:>9.1f}{:>9.2f}\n", job, proxy.requests(),
                   static_cast<double>(proxy.bytes_up()) / 1e6, static_cast<double>(proxy.bytes_down()) / 1e6,
                   time.count());
        std::fflush(stdout);
    };
    measure("save", [&](RecordBackend& store) {
        states.commit_to(store);
        finalize(store);
    });
    const auto restore = [&](RecordBackend& store) { states.restore_from(store); };
    measure("restore", restore);
    measure("compact", [](RecordBackend& store) { store.compact(Writers::stopped).value(); });
    measure("restore", restore);
}

void measure(std::string_view part) {
    if (part.empty() || part == "transfer") {
        fmt::print("100,000 records of 1 kB, beside one PutObject or GetObject of their payloads\n"
                   "states        job       requests      MB  seconds    plain  ratio\n");
        beside_plain_transfer("random", 1);
        beside_plain_transfer("compressible", 0.36);
    }
    if (part.empty() || part == "tiered") {
        fmt::print("\nHow long relaxed commits block, with 50 ms added to each request\n"
                   " records  tiered (ms)  file (ms)  ratio\n");
        for (const std::size_t count : {6250, 100'000}) time_blocked(count);
    }
    if (part.empty() || part == "ranks") {
        fmt::print("\nOne of 400 ranks with 2.5 million ids, with 50 ms added to each request\n"
                   "job       requests   MB up  MB down  seconds\n");
        one_rank_of_many();
    }
}

} // namespace
} // namespace cairn::bench

int main(int argc, char** argv) {
    const std::string_view part = argc > 1 ? argv[1] : "";
    if (argc > 2 || (argc == 2 && part != "transfer" && part != "tiered" && part != "ranks")) {
        std::fputs("Usage: bench-s3 [transfer|tiered|ranks]\n", stderr);
        return 2;
    }
    if (!std::getenv("CAIRN_TEST_LAUNCHER_PID")) {
        ::execl(WITH_MINIO, WITH_MINIO, MINIO, argv[0], argv[1], nullptr);
        std::perror(WITH_MINIO);
        return 1;
    }
    return cairn::bench::run([&] { cairn::bench::measure(part); });
}
