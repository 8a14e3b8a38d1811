// bench-backends [PLUGIN...]: the same saves and restores on each backend, beside a bare append of the payloads.
#include "common/posix.hpp"
#include "workload.hpp"

#include <fcntl.h>

#include <fmt/core.h>

namespace cairn::bench {
namespace {

void append_payloads(const std::string& path, const Workload& workload, Grain grain) {
    constexpr std::size_t buffer_size = std::size_t{256} << 10U;
    const posix::File file = posix::File::open(path, O_WRONLY | O_CREAT);
    std::vector<char> buffer;
    std::uint64_t end = 0;
    workload.each([&](const RecordView& record, bool ends_step) {
        buffer.insert(buffer.end(), record.payload.begin(), record.payload.end());
        if (grain == Grain::whole_step && !ends_step && buffer.size() < buffer_size) return;
        file.write_at(std::exchange(end, end + buffer.size()), buffer);
        buffer.clear();
        if (grain == Grain::whole_step && ends_step) file.sync();
    });
    file.sync();
}

void compare(const std::vector<std::string>& plugins) {
    const Workload workload(100'000, 512, 8);
    const Scratch scratch;
    const auto print_saves = [&](const std::string& name, const auto& job) {
        fmt::print("{:12}", name);
        for (const Grain grain : {Grain::each_record, Grain::whole_step}) {
            fmt::print("{:13.3f}", best_time([&] { scratch.clear(); }, [&] { job(grain); }));
        }
    };

    fmt::print("{:12}{:>13}{:>13}{:>13}{:>13}\n", "seconds", "save-each", "save-strict", "restore-each", "restore-all");
    print_saves("bare append", [&](Grain grain) { append_payloads(scratch.path(), workload, grain); });
    for (const std::string& plugin : plugins) {
        fmt::print("\n");
        std::shared_ptr<RecordBackend> saved;
        print_saves(plugin, [&](Grain grain) { save(*(saved = scratch.open(plugin)), workload, grain); });
        const bool persistent = saved->traits().capabilities.has(Capability::persistent);
        for (const Grain grain : {Grain::each_record, Grain::whole_step}) {
            fmt::print("{:13.3f}",
                       best_time([&] { restore(*(persistent ? scratch.open(plugin) : saved), workload, grain); }));
        }
    }
    fmt::print("\n");
}

} // namespace
} // namespace cairn::bench

int main(int argc, char** argv) {
    return cairn::bench::run([&] {
        const std::vector<std::string> named(argv + 1, argv + argc);
        cairn::bench::compare(named.empty() ? std::vector<std::string>{"memory", "file", "ngsr"} : named);
    });
}
