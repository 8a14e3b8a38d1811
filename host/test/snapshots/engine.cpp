#include "engine.hpp"

#include <array>
#include <csignal>
#include <cstring>
#include <thread>

namespace cairn::test {
namespace {

using Text = std::array<char, 4096>;

void append(Text& text, std::string_view more) {
    const std::size_t used = std::strlen(text.data());
    more.copy(&text[used], text.size() - used - 1);
}

struct RankReport {
    bool failed;
    Kind kind;
    Text message;
    Text log;
    Resumed resumed;
};

void simulate(const Job& job, const std::string& config, const Ranks& world, std::span<Cell> cells,
              RankReport& report) {
    Ranks ranks = world;
    ranks.maximum = [&](std::int64_t value) {
        if (job.before_collective) job.before_collective(world.rank);
        return world.maximum(value);
    };
    set_log([&](std::string_view line) { append(report.log, line); });
    const auto coordinator = open_coordinator(config, ranks).value();
    std::int64_t step = 0;
    for (int cell = ranks.rank; cell < job.cells; cell += ranks.size) {
        Participant participant = state_of(cells[cell]);
        participant.save = [&, cell, save = participant.save](std::vector<char>& scratch) {
            if (job.while_saving) job.while_saving(ranks.rank, step, cell);
            return save(scratch);
        };
        coordinator->add("cell-" + std::to_string(cell), participant);
    }
    if (job.restores) report.resumed = coordinator->restore().value();
    for (step = report.resumed.step; step < job.until;) {
        ++step;
        for (int cell = ranks.rank; cell < job.cells; cell += ranks.size) {
            cells[cell].run = job.run;
            cells[cell].advance(cell);
        }
        if (coordinator->step(step, step * 3600).value().saved && job.after_save) job.after_save(step);
    }
    coordinator->finish().value();
}

std::string bytes_of(const Cell& state) {
    std::string raw(sizeof state, '\0');
    std::memcpy(raw.data(), &state, sizeof state);
    return raw;
}

} // namespace

std::int64_t Ending::restored_step() const {
    REQUIRE_FALSE(killed);
    result.value();
    for (const Cell& cell : cells) {
        CHECK(cell.step == resumed.step);
        CHECK(cell.run == cells.front().run);
    }
    CHECK(resumed.time == resumed.step * 3600);
    return resumed.step;
}

Site::Site(std::string plugin, std::string path) : plugin_(std::move(plugin)), path_(std::move(path)) {}

std::string Site::config(const std::string& sections) const {
    std::string file = folder / (std::to_string(std::hash<std::string>{}(sections)) + ".json");
    if (std::filesystem::exists(file)) return file;
    write_file(file, R"({"backend": {"plugin": ")" + plugin_ + R"(", "options": {"path": ")" + path_ + "\"}}," +
                         sections + "}");
    return file;
}

Ending Site::run(const Job& job, const std::string& config) {
    const demo::Shared<Cell> cells(job.cells);
    const demo::Shared<RankReport> reports(job.ranks);
    demo::ProcessGroup group(job.ranks, [&](const Ranks& ranks) {
        RankReport& report = reports[ranks.rank];
        const Result<void> result = guarded([&] { simulate(job, config, ranks, cells.all(), report); });
        if (result) return;
        report.failed = true;
        report.kind = result.error().kind;
        append(report.message, result.error().message);
    });
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(120);
    const auto outcome = group.wait([&] { return std::chrono::steady_clock::now() > deadline; });
    REQUIRE_MESSAGE(outcome != demo::ProcessGroup::Outcome::interrupted, "the ranks hang");

    Ending ending{outcome == demo::ProcessGroup::Outcome::failed,
                  {},
                  reports->resumed,
                  {cells.all().begin(), cells.all().end()},
                  reports->log.data()};
    if (reports->failed) ending.result = Failure({reports->kind, reports->message.data()});
    if (ending.killed) return ending;
    for (const RankReport& report : reports.all()) {
        CHECK(std::string(report.message.data()) == reports->message.data());
        CHECK(report.kind == reports->kind);
        CHECK(report.resumed.step == reports->resumed.step);
    }
    return ending;
}

Ending Site::restore(int ranks, const std::string& section) const {
    return run({.ranks = ranks, .restores = true}, config(R"("restore": )" + section));
}

void Site::put(const Record& record) const {
    const auto backend = open();
    backend->with_writer({}, Durability::strict, [&](Writer& writer) { return writer.write(record); }).value();
    backend->finalize().value();
}

Steps Site::complete_steps() const {
    Steps steps;
    const Survey survey = survey_snapshots(*open()).value();
    for (const Snapshot& snapshot : survey.snapshots) {
        if (snapshot.complete()) steps.push_back(snapshot.step);
    }
    return steps;
}

std::string Site::file_of(const Cell& state) const {
    std::vector<std::string> found;
    for (const auto& entry : std::filesystem::directory_iterator(folder / "store")) {
        if (mentions(read_file(entry), bytes_of(state))) found.push_back(entry.path());
    }
    REQUIRE(found.size() == 1);
    return found.front();
}

void Site::damage(const Cell& state) const {
    const std::string file = file_of(state);
    std::string content = read_file(file);
    content[content.find(bytes_of(state))] ^= 1;
    write_file(file, content);
}

std::function<void(int, std::int64_t, int)> dies_saving(const Site& site, int rank, std::int64_t step, int others) {
    site.config();
    return [&site, rank, step, others](int my_rank, std::int64_t my_step, int /*cell*/) {
        if (my_rank != rank || my_step != step) return;
        const auto finished = [&] {
            const auto survey = survey_snapshots(*site.open());
            if (!survey || survey->snapshots.empty() || survey->snapshots.back().step != step) return 0;
            return survey->snapshots.back().ranks - static_cast<int>(survey->snapshots.back().missing_ranks.size());
        };
        while (finished() < others) std::this_thread::sleep_for(std::chrono::milliseconds(2));
        std::raise(SIGKILL);
    };
}

Finished cairn_program(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), CAIRN_BINARY_DIR "/bin/cairn");
    return run_program(arguments);
}

void expect(const Finished& run, int status, std::string_view part) {
    INFO(run.out, run.err, "expected: ", part);
    CHECK(run.status == status);
    CHECK(mentions(run.out + run.err, part));
}

} // namespace cairn::test
