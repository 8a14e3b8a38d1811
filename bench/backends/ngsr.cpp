// bench-ngsr: how indexing compares with reading the file, and how lookups hold up with many ids or many steps.
#include "common/posix.hpp"
#include "workload.hpp"

#include <fcntl.h>
#include <fmt/core.h>

namespace cairn::bench {
namespace {

void read_through(const std::string& path) {
    const posix::File file = posix::File::open(path, O_RDONLY);
    std::vector<char> buffer(std::size_t{256} << 10U);
    for (std::uint64_t at = 0; file.read_at(at, buffer) > 0;) at += buffer.size();
}

void measure(std::size_t ids, std::size_t size, std::int64_t steps) {
    const Workload workload(ids, size, steps);
    const Scratch scratch;
    save(*scratch.open("ngsr"), workload, Grain::whole_step);
    const auto index = [&] { return scratch.open("ngsr")->reader().value(); };
    const auto drop_from_cache = [&] {
        ::posix_fadvise(posix::File::open(scratch.path(), O_RDONLY).descriptor(), 0, 0, POSIX_FADV_DONTNEED);
    };
    const auto read = [&] { read_through(scratch.path()); };
    const double cold = best_time(drop_from_cache, index) / best_time(drop_from_cache, read);
    const double warm = best_time(index) / best_time(read);

    constexpr int lookups = 100'000;
    const auto reader = index();
    std::mt19937 random(1); // NOLINT(cert-*): the same lookups in every run.
    const double looking_up = best_time([&] {
        for (int lookup = 0; lookup < lookups; ++lookup) {
            const RecordView wanted = workload.record(random() % ids, static_cast<std::int64_t>(random() % steps));
            require_equal(reader->find_at_step(wanted.id, wanted.time_step).value(), wanted);
        }
    });
    fmt::print("{:>9}{:>7}{:>7}{:>17.2f}{:>17.2f}{:>20.1f}\n", ids, size, steps, cold, warm,
               looking_up * 1e6 / lookups);
}

} // namespace
} // namespace cairn::bench

int main() {
    return cairn::bench::run([] {
        fmt::print("      ids  bytes  steps  index/read cold  index/read warm  random lookup (us)\n");
        cairn::bench::measure(100'000, 1024, 4);
        cairn::bench::measure(400, 1024, 1000);
        cairn::bench::measure(2'500'000, 400, 1);
    });
}
