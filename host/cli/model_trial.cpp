#include "model_trial.hpp"

#include "../src/bmi.h"
#include "command.hpp"
#include "output.hpp"

#include <cairn/bmi.hpp>

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

namespace cairn::cli {
namespace {

/// What the child has done so far, in a file that outlasts it: entries of a kind, and three texts.
class Journal {
public:
    enum class Kind : std::int64_t { activity, observation, state, usage_error, failure, done };
    struct Entry {
        Kind kind = Kind::done;
        Observation content;
    };

    Journal() {
        if (!file_) fail_from_errno("create", "a temporary file");
    }

    void add(Kind kind, const Observation& content = {}) const {
        const Header header{kind, content.step, content.name.size(), content.type.size(), content.bytes.size()};
        std::fwrite(&header, sizeof header, 1, file_.get());
        for (const std::string* text : {&content.name, &content.type, &content.bytes}) {
            std::fwrite(text->data(), 1, text->size(), file_.get());
        }
        if (std::fflush(file_.get()) != 0) fail_from_errno("write", "a temporary file");
    }
    void add(Kind kind, std::string text) const { add(kind, {0, std::move(text), {}, {}}); }

    void rewind() const { std::rewind(file_.get()); }

    std::optional<Entry> next() const {
        Header header{};
        if (std::fread(&header, sizeof header, 1, file_.get()) != 1) return std::nullopt;
        const auto text = [&](std::size_t size) {
            std::string read(size, '\0');
            read.resize(std::fread(read.data(), 1, size, file_.get()));
            return read;
        };
        return Entry{header.kind, {header.step, text(header.name), text(header.type), text(header.bytes)}};
    }

private:
    struct Header {
        Kind kind;
        std::int64_t step;
        std::size_t name, type, bytes;
    };

    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{std::tmpfile(), std::fclose};
};

template <class Number> void fill_with(std::string& bytes, double value) {
    const auto number = static_cast<Number>(value);
    for (std::size_t at = 0; at + sizeof number <= bytes.size(); at += sizeof number) {
        std::memcpy(&bytes[at], &number, sizeof number);
    }
}

/// The child's side.
class ModelDriver {
public:
    ModelDriver(const ModelSetup& setup, const Journal& journal) : setup_(setup), journal_(journal) {}

    void run(const TrialPlan& plan) {
        load();
        const std::vector<std::string> outputs = output_names();
        if (plan.restore) {
            begin("restoring");
            bmi_participant(model_).restore(*plan.restore);
        }
        for (std::int64_t step = plan.first_step; step <= plan.last_step; ++step) {
            begin("running step " + std::to_string(step));
            for (const ModelInput& input : setup_.inputs) feed(input, step);
            call("update", model_.update);
            for (const std::string& name : outputs) observe(name, step);
            observe_clock(step);
            if (step == plan.save_after) save();
        }
        begin("finalizing");
        if (model_.finalize) model_.finalize(&model_);
    }

private:
    void begin(std::string activity) const {
        journal_.add(Journal::Kind::activity, std::move(activity));
        alarm(setup_.seconds_per_call);
    }

    template <class Function, class... Args> void call(const std::string& what, Function function, Args... args) {
        if (!function) fail(io_error("the model has no function for " + what));
        if (function(&model_, args...) != BMI_SUCCESS) fail(io_error(what + " failed"));
    }

    void load() {
        begin("loading");
        void* library = dlopen(std::filesystem::absolute(setup_.library).c_str(), RTLD_NOW | RTLD_LOCAL);
        if (!library) throw UsageError(dlerror());
        void* symbol = dlsym(library, setup_.register_function.c_str());
        if (!symbol) {
            throw UsageError(setup_.library + " has no function " + quote(setup_.register_function) +
                             "; name the model's own with --register (`nm -D` lists them)");
        }
        reinterpret_cast<Bmi* (*)(Bmi*)>(symbol)(&model_);
        if (!model_.initialize || !model_.get_value || !model_.set_value) {
            throw UsageError(quote(setup_.register_function) + " did not fill in a BMI 2.0 struct");
        }
        begin("initializing");
        if (model_.initialize(&model_, setup_.init_file.c_str()) != BMI_SUCCESS) {
            throw UsageError("the model failed to initialize from " + quote(setup_.init_file));
        }
    }

    std::vector<std::string> output_names() {
        int count = 0;
        call("get_output_item_count", model_.get_output_item_count, &count);
        std::vector<std::string> names(static_cast<std::size_t>(std::max(count, 0)), std::string(BMI_TEXT_SIZE, '\0'));
        std::vector<char*> buffers;
        for (std::string& name : names) buffers.push_back(name.data());
        call("get_output_var_names", model_.get_output_var_names, buffers.data());
        for (std::string& name : names) name.resize(std::strlen(name.c_str()));
        // Saved bytes hold padding, so equal states may differ there.
        std::erase_if(names, [](const std::string& name) { return name.find("serialization_") != std::string::npos; });
        if (names.empty()) fail(io_error("the model lists no outputs to compare"));
        return names;
    }

    /// A variable's type, and zeroes of its size.
    Observation describe(const std::string& name) {
        std::array<char, BMI_TEXT_SIZE + 1> type{};
        int size = 0;
        call("get_var_type(" + quote(name) + ")", model_.get_var_type, name.c_str(), type.data());
        call("get_var_nbytes(" + quote(name) + ")", model_.get_var_nbytes, name.c_str(), &size);
        return {0, name, type.data(), std::string(static_cast<std::size_t>(std::max(size, 0)), '\0')};
    }

    void feed(const ModelInput& input, std::int64_t step) {
        const double value = input.values[static_cast<std::size_t>(step - 1) % input.values.size()];
        const Result<void> fed = guarded([&] {
            Observation variable = describe(input.name);
            if (variable.type == "double") fill_with<double>(variable.bytes, value);
            else if (variable.type == "float") fill_with<float>(variable.bytes, value);
            else if (variable.type == "int") fill_with<int>(variable.bytes, value);
            else if (variable.type == "long") fill_with<long>(variable.bytes, value);
            else fail(io_error("its type is " + quote(variable.type) + ", not double, float, int or long"));
            call("set_value", model_.set_value, input.name.c_str(), static_cast<void*>(variable.bytes.data()));
        });
        if (!fed) throw UsageError("--input " + quote(input.name) + ": " + fed.error().message);
    }

    void observe(const std::string& name, std::int64_t step) {
        Observation seen = describe(name);
        seen.step = step;
        call("get_value(" + quote(name) + ")", model_.get_value, name.c_str(), static_cast<void*>(seen.bytes.data()));
        journal_.add(Journal::Kind::observation, seen);
    }

    void observe_clock(std::int64_t step) {
        double time = 0;
        if (!model_.get_current_time || model_.get_current_time(&model_, &time) != BMI_SUCCESS) return;
        Observation seen{step, std::string(clock_name), "double", std::string(sizeof time, '\0')};
        fill_with<double>(seen.bytes, time);
        journal_.add(Journal::Kind::observation, seen);
    }

    void save() {
        begin("saving");
        const char* dialect = bmi_dialect(model_) == BmiDialect::prefixed ? "ngen::serialization_*" : "serialization_*";
        std::vector<char> scratch;
        const std::span<const char> state = bmi_participant(model_).save(scratch);
        journal_.add(Journal::Kind::state, {0, dialect, {}, {state.begin(), state.end()}});
    }

    const ModelSetup& setup_;
    const Journal& journal_;
    Bmi model_{};
};

/// A fork keeps our addresses, and a real restart would not. This moves them, to expose a state that holds pointers.
void shift_addresses() {
    constexpr std::size_t distance = 100'000;
    [[maybe_unused]] static const void* volatile heap = std::malloc(distance);
    [[maybe_unused]] static const void* mapped = mmap(nullptr, distance, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

[[noreturn]] void be_the_child(const ModelSetup& setup, const TrialPlan& plan, const Journal& journal) {
    dup2(STDERR_FILENO, STDOUT_FILENO); // What the model prints stays out of the report.
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    if (plan.restore) shift_addresses();
    guarded([&] {
        try {
            ModelDriver(setup, journal).run(plan);
            journal.add(Journal::Kind::done);
        } catch (const UsageError& error) {
            journal.add(Journal::Kind::usage_error, error.what());
        } catch (...) {
            journal.add(Journal::Kind::failure, current_error().message);
        }
    });
    std::fflush(stdout);
    _exit(0);
}

std::string describe_end(int status, const ModelSetup& setup) {
    if (!WIFSIGNALED(status)) return "the model ended the process with status " + std::to_string(WEXITSTATUS(status));
    const int signal = WTERMSIG(status);
    if (signal == SIGALRM) return "the model did not return within " + count_of(setup.seconds_per_call, "second");
    return "the model crashed with signal " + std::to_string(signal) + " (" + strsignal(signal) + ")";
}

} // namespace

Trial run_trial(const ModelSetup& setup, const TrialPlan& plan) {
    const Journal journal;
    flush_output();
    const pid_t child = fork();
    if (child < 0) fail_from_errno("start", "a process for the model");
    if (child == 0) be_the_child(setup, plan, journal);
    int status = 0;
    if (waitpid(child, &status, 0) < 0) fail_from_errno("wait for", "the model's process");

    Trial trial;
    std::string activity = "starting";
    std::string cause = describe_end(status, setup);
    journal.rewind();
    while (std::optional<Journal::Entry> entry = journal.next()) {
        Observation& content = entry->content;
        switch (entry->kind) {
        case Journal::Kind::activity: activity = content.name; break;
        case Journal::Kind::observation: trial.observations.push_back(std::move(content)); break;
        case Journal::Kind::state:
            trial.dialect = content.name;
            trial.state = content.bytes;
            break;
        case Journal::Kind::usage_error: throw UsageError(content.name);
        case Journal::Kind::failure: cause = content.name; break;
        case Journal::Kind::done: return trial;
        }
    }
    trial.failure = "while " + activity + ", " + cause;
    return trial;
}

} // namespace cairn::cli
