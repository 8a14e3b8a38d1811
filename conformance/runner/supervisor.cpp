#include "runner/supervisor.hpp"

#include <cairn/text.hpp>

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <random>
#include <sstream>

namespace cairn::conformance {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

/// Why the check does not apply, or nothing.
std::string unmet(const Needs& needs, const Profile& profile) {
    for (std::size_t bit = 0; bit < capability_names.size(); ++bit) {
        if ((needs.capabilities.bits & ~profile.traits.capabilities.bits & 1U << bit) == 0) continue;
        return fmt::format("it does not declare the capability {}", capability_names[bit]);
    }
    for (std::size_t bit = 0; bit < extension_names.size(); ++bit) {
        if ((needs.extensions.bits & ~profile.traits.extensions.bits & 1U << bit) == 0) continue;
        return fmt::format("it has no {} extension", extension_names[bit]);
    }
    return needs.local_files && profile.places.remote ? "its store is not all in local files" : "";
}

/// The signals that the supervisor waits for, and so keeps blocked.
sigset_t awaited_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
    return signals;
}

/// A file in memory that takes a check's standard output and error.
class Capture {
public:
    Capture() : descriptor_(memfd_create("output", MFD_CLOEXEC)) {
        if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "make a file in memory");
    }
    ~Capture() { close(descriptor_); }
    Capture(const Capture&) = delete;
    Capture& operator=(const Capture&) = delete;

    void redirect() const {
        for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(descriptor_, stream);
    }

    std::string tail() const {
        std::array<char, 4000> text{};
        const off_t start = std::max<off_t>(0, lseek(descriptor_, 0, SEEK_END) - off_t{text.size()});
        return {text.data(),
                static_cast<std::size_t>(std::max<ssize_t>(0, pread(descriptor_, text.data(), text.size(), start)))};
    }

private:
    int descriptor_;
};

/// Also what a check has taken the permissions from. Links are removed, never followed.
void remove_tree(const fs::path& root) {
    if (fs::is_directory(fs::symlink_status(root))) {
        fs::permissions(root, fs::perms::owner_all, fs::perm_options::add);
        for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(root), {})) remove_tree(entry);
    }
    fs::remove(root);
}

} // namespace

Supervisor::Supervisor(Settings settings) : settings_(std::move(settings)) {
    std::random_device random;
    run_name_ = fmt::format("cairn-scratch-{:08x}{:08x}", random(), random());
    const sigset_t signals = awaited_signals();
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL)); // Were it ignored, no exit status would be kept.
    prctl(PR_SET_CHILD_SUBREAPER, 1);                 // A store is removed only when all that wrote it have gone.
    probe();
    limit_payloads(profile_.traits.max_payload);
    for (fs::path folder : profile_.places.folders) {
        for (; !fs::exists(folder); folder = folder.parent_path()) absent_folders_.push_back(folder);
    }
    std::sort(absent_folders_.rbegin(), absent_folders_.rend());
    remove_local();
}

Supervisor::~Supervisor() {
    // rmdir spares a folder that someone else has put something in meanwhile.
    for (const fs::path& folder : absent_folders_) rmdir(folder.c_str());
}

std::string Supervisor::next_scratch() {
    return fmt::format("{}-{}-", run_name_, ++stores_);
}

void Supervisor::probe() {
    struct Report {
        FixedText<200> plugin;
        FixedText<65536> folders; // Each ends in NUL.
        bool remote;
        Capabilities capabilities;
        Extensions extensions;
        std::uint64_t max_payload;
        FixedText<4096> location;
        FixedText<4096> refusal;
    };
    const auto report = make_shared_across_fork<Report>();
    const std::string scratch = next_scratch();
    const Outcome outcome = isolated([&] {
        const auto result = guarded([&] {
            const BackendConfig config = load_subject(settings_.subject, scratch);
            report->plugin.set(config.plugin.table->name);
            const Places places = Places::of(config, scratch);
            std::string folders;
            for (const fs::path& folder : places.folders) folders += folder.string() + '\0';
            report->folders.set(folders);
            report->remote = places.remote;

            const BackendTraits traits = open_backend(config).value()->traits();
            report->capabilities = traits.capabilities;
            report->extensions = traits.extensions;
            report->max_payload = traits.max_payload;
            report->location.set(traits.location);
        });
        if (!result) report->refusal.set(result.error().message.empty() ? "open failed" : result.error().message);
    });

    profile_ = {printable(report->plugin.get()),
                {report->location.get(), report->capabilities, report->extensions, report->max_payload},
                {.remote = report->remote}};
    std::istringstream folders(report->folders.get());
    for (std::string folder; std::getline(folders, folder, '\0');) profile_.places.folders.emplace_back(folder);

    std::string refusal = report->refusal.get();
    if (outcome.verdict.status != Status::pass) {
        refusal = "load, open and release " + quote(settings_.subject) + ": " + outcome.verdict.got;
    }
    if (refusal.empty() && stop_signal_ == 0) return;
    remove_local();
    if (stop_signal_ != 0) throw Interrupted{stop_signal_};
    fail(io_error(refusal));
}

Outcome Supervisor::isolated(const std::function<void()>& body) {
    const sigset_t signals = awaited_signals();
    const Capture capture;
    const auto start = Clock::now();
    Process process([&] {
        setpgid(0, 0);
        pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
        capture.redirect();
        body();
    });
    setpgid(process.id(), process.id());

    bool gave_up = false;
    while (!gave_up && !process.ended()) {
        const timespec pause{0, 50'000'000};
        const int signal = sigtimedwait(&signals, nullptr, &pause);
        const bool told_to_stop = signal > 0 && signal != SIGCHLD;
        if (told_to_stop) stop_signal_ = signal;
        gave_up = told_to_stop || Clock::now() - start > settings_.time_limit;
    }
    if (gave_up && !process.ended()) {
        post({.status = Status::fail,
              .expected = "every call to return",
              .got = fmt::format("a hang: the check was stopped after {:g} s (see --timeout)",
                                 settings_.time_limit.count())});
    }
    kill(-process.id(), SIGKILL);
    process.wait();
    while (waitpid(-process.id(), nullptr, 0) > 0) {
    }
    return {take_verdict(), capture.tail(), Clock::now() - start};
}

Outcome Supervisor::run(const Check& check) {
    if (std::string why = unmet(check.needs, profile_); !why.empty()) {
        return {{.status = Status::skip, .got = std::move(why)}};
    }
    const Trial trial(settings_.subject, profile_, next_scratch(), settings_.seed,
                      Clock::now() + std::chrono::duration_cast<Clock::duration>(settings_.time_limit));
    Outcome outcome = isolated([&] { check.run(trial); });
    if (profile_.places.remote) erase_remote(trial);
    remove_local();
    if (stop_signal_ != 0) throw Interrupted{stop_signal_};
    return outcome;
}

void Supervisor::erase_remote(const Trial& trial) {
    for (const std::string& scratch : trial.all_scratches()) {
        const Outcome outcome = isolated([&] {
            const Backend backend = must(open_backend(load_subject(settings_.subject, scratch)));
            if (backend->exists() != false) erase(backend, {{}});
        });
        if (outcome.verdict.status == Status::pass) continue;
        fmt::print(stderr, "cairn-conformance: the scratch store {} may be left: {}\n", scratch, outcome.verdict.got);
    }
}

void Supervisor::remove_local() const {
    for (const fs::path& root : profile_.places.roots(run_name_)) remove_tree(root);
}

} // namespace cairn::conformance
