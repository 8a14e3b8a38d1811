// Writers, a reader, a pruner and a compactor share a store, each in its own process, and are killed at random.
#include "support/process.hpp"
#include "tools/site.hpp"

#include <doctest/doctest.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <csignal>
#include <random>
#include <thread>

namespace cairn::faults {
namespace {

constexpr int most_writers = 2;
constexpr int ids_per_writer = 3;
constexpr std::int64_t most_steps = 1 << 16;
constexpr std::int64_t steps_kept = 6;
constexpr std::size_t kills_per_store = 25;

/// In memory that all the processes share.
struct Board {
    struct Progress {
        std::atomic<std::int64_t> begun;
        std::atomic<std::int64_t> newest_safe;
        std::atomic<std::int64_t> pruned;                  ///< Steps up to this one may be gone.
        std::array<std::atomic<bool>, most_steps> is_safe; ///< Promised to outlive its process.
    };
    std::array<Progress, most_writers> writers;
    std::atomic<std::size_t> lookups;
    std::atomic<std::size_t> files_removed;
};

std::vector<Record> event_of(int writer, std::int64_t step) {
    std::vector<Record> records;
    for (int i = 0; i < ids_per_writer; ++i) {
        const std::size_t size = step % 16 == 0 && i == 1 ? 600'000 : 200 * i;
        records.push_back(made_record(std::to_string(writer) + '-' + std::to_string(i), step, size));
    }
    return records;
}

class Crowd {
public:
    explicit Crowd(const Site& site)
        : site_(site), writer_count_(site.has(Capability::multi_process) ? most_writers : 1),
          board_(*new(::mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
                     Board) {}
    ~Crowd() { ::munmap(&board_, sizeof board_); }
    Crowd(const Crowd&) = delete;
    Crowd& operator=(const Crowd&) = delete;

    const Board& board() const { return board_; }
    /// The reader is last.
    std::size_t role_count() const { return writer_count_ == 1 ? 2 : writer_count_ + 3; }

    [[noreturn]] void act(std::size_t role, std::uint64_t own_seed) {
        const Backend backend = site_.open().value();
        std::mt19937_64 random(own_seed);
        while (true) {
            if (std::cmp_less(role, writer_count_)) write(*backend, static_cast<int>(role), random);
            else if (role + 1 == role_count()) read(*backend, random);
            else if (std::cmp_equal(role, writer_count_)) note(prune(*backend));
            else note(backend->compact(Writers::may_be_running));
            std::this_thread::sleep_for(std::chrono::microseconds(random() % 1000));
        }
    }

    /// REQUIRES: nothing else is running.
    void check() const {
        const Backend backend = site_.open().value();
        if (!backend->exists().value()) return check_steps({});
        if (!site_.has(Capability::atomic)) backend->repair(Writers::stopped, RepairMode::apply, {}).value();
        backend->verify({}, {}).value();
        check_steps(count_records(*backend));
        if (!backend->supports(Extension::compact)) return;
        backend->compact(Writers::stopped).value();
        check_steps(count_records(*backend));
    }

private:
    using Counts = std::map<std::pair<int, std::int64_t>, int>;

    void write(RecordBackend& backend, int writer, std::mt19937_64& random) {
        Board::Progress& progress = board_.writers.at(writer);
        const std::int64_t step = ++progress.begun;
        const Durability durability = random() % 2 == 0 ? Durability::strict : Durability::relaxed;
        save(backend, event_of(writer, step), durability).value();
        const bool finalizes = random() % 2 == 0;
        if (finalizes) backend.finalize().value();
        if (durability == Durability::strict || finalizes || site_.has(Capability::relaxed_survives_kill)) {
            progress.is_safe.at(step) = true;
            progress.newest_safe = step;
        }
        if (writer_count_ == 1 && finalizes) note(prune(backend));
    }

    void read(RecordBackend& backend, std::mt19937_64& random) {
        const int writer = static_cast<int>(random() % writer_count_);
        const std::int64_t safe = board_.writers.at(writer).newest_safe;
        if (safe == 0) return;
        const std::size_t which = random() % ids_per_writer;
        const std::string id = event_of(writer, 1)[which].id;
        const auto found = guarded([&] {
            backend.refresh().value();
            return backend.reader().value()->find_latest(id);
        });
        // A file can go from under a Reader. Without commit marks, a write under way looks like a cut.
        if (!found && (site_.has(Capability::atomic) || found.error().kind != Kind::Corrupted))
            demand_kind(found.error(), Kind::IOError);
        if (!found) return;
        demand(found->time_step >= safe, "find_latest gave a step before one that was acknowledged");
        demand(*found == event_of(writer, found->time_step)[which], "find_latest gave the wrong bytes");
        ++board_.lookups;
    }

    Result<MaintenanceReport> prune(RecordBackend& backend) {
        std::int64_t last = most_steps;
        for (int writer = 0; writer < writer_count_; ++writer)
            last = std::min(last, board_.writers.at(writer).newest_safe - steps_kept);
        for (int writer = 0; writer < writer_count_; ++writer) board_.writers.at(writer).pruned = last;
        const Filter old{.last_step = last};
        return backend.erase({&old, 1}, Writers::may_be_running);
    }

    /// The pruner and the compactor can take files from under each other.
    void note(const Result<MaintenanceReport>& report) {
        if (report) board_.files_removed += report->files_removed;
        else demand_kind(report.error(), Kind::IOError);
    }

    static Counts count_records(RecordBackend& backend) {
        Counts counts;
        const auto visit = [&](const StoredRecord& record) {
            const int writer = record.id.at(0) - '0';
            demand(Record(record) == event_of(writer, record.time_step).at(record.id.at(2) - '0'), "a wrong record");
            ++counts[{writer, record.time_step}];
            return true;
        };
        backend.list({}, Payloads::read, visit).value();
        return counts;
    }

    void check_steps(Counts counts) const {
        for (int writer = 0; writer < writer_count_; ++writer) {
            const Board::Progress& progress = board_.writers.at(writer);
            for (std::int64_t step = 1; step <= progress.begun; ++step) {
                const int count = counts[{writer, step}];
                const bool promised = progress.is_safe.at(step) && step > progress.pruned;
                demand(count == ids_per_writer || (!promised && (count == 0 || !site_.has(Capability::atomic))),
                       "step " + std::to_string(step) + " has " + std::to_string(count) + " records");
            }
        }
    }

    const Site& site_;
    int writer_count_;
    Board& board_;
};

TEST_CASE("kills: nothing acknowledged is lost, and no reader sees an older record") {
    std::mt19937_64 random(seed());
    for (const Subject& subject : subjects({"file", "hdf5", "ngsr", "tiledb", "tiered", "s3"})) {
        INFO(subject.name);
        std::size_t kills = 0;
        std::size_t events = 0;
        std::size_t lookups = 0;
        std::size_t files_removed = 0;
        for (std::size_t round = 0; round < effort(); ++round) {
            // This process never opens the store, so it has no thread of a plugin's to fork.
            const Site site(subject);
            Crowd crowd(site);
            std::vector<std::optional<test::Child>> actors(crowd.role_count());
            const auto start = [&](std::size_t role) {
                actors[role].emplace([&, own_seed = random()] { crowd.act(role, own_seed); });
            };
            for (std::size_t role = 0; role < actors.size(); ++role) start(role);
            for (std::size_t i = 0; i < kills_per_store; ++i, ++kills) {
                // Paced by the writers, so that a slow plugin or a busy machine still gets work done.
                const auto& begun = crowd.board().writers.at(0).begun;
                const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(300);
                for (const std::int64_t from = begun;
                     begun <= from + 1 && std::chrono::steady_clock::now() < deadline;) {
                    std::this_thread::sleep_for(std::chrono::microseconds(200));
                }
                std::this_thread::sleep_for(std::chrono::microseconds(random() % 10'000));
                const std::size_t role = random() % (actors.size() - 1);
                REQUIRE(actors[role]->kill() == 128 + SIGKILL);
                start(role);
            }
            for (auto& actor : actors) REQUIRE(actor->kill() == 128 + SIGKILL);
            REQUIRE(test::Child([&] { crowd.check(); }).wait() == 0);
            for (const Board::Progress& progress : crowd.board().writers) events += progress.begun;
            lookups += crowd.board().lookups;
            files_removed += crowd.board().files_removed;
        }
        tally(subject.name, kills,
              "random kills, among " + std::to_string(events) + " events, " + std::to_string(lookups) +
                  " lookups and " + std::to_string(files_removed) + " files pruned or merged");
    }
}

} // namespace
} // namespace cairn::faults
