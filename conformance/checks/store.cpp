// Stores that are absent, foreign, unreadable or read-only, and the errors that they give.
#include "checks/groups.hpp"

#include <cairn/text.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace cairn::conformance {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

Result<Record> open_and_find(const Trial& trial, Access access = Access::read_write) {
    return trial.try_open(access).and_then([](const Backend& backend) { return latest(backend, "a"); });
}

void expect_mention(const BackendError& error, const std::string& part, const char* what) {
    expect(error.message.find(part) != std::string::npos, "a message that names "s.append(what), show(error));
}

template <class AnyResult> void expect_refused(const AnyResult& result) {
    expect(!result && result.error().kind != Kind::NotFound, "IOError or Corrupted",
           result ? "success" : show(result.error()));
}

/// Puts a text file where the store should be.
void plant_foreign_file(const Trial& trial) {
    std::string text;
    while (text.size() < 8192) text += "These are someone's notes, and not a store.\n";
    for (const OptionValue& value : all_values(trial.config())) {
        if (value.name != "path") continue;
        fs::path file = value.text;
        while (!file.has_filename() || file.filename() == ".") file = file.parent_path();
        note("write a text file at " + printable(file.string()));
        write_file(file, text);
    }
}

/// Takes permissions away from all of the store.
void restrict(const Trial& trial, fs::perms removed, const char* what) {
    const auto file = trial.files().front();
    auto entries = trial.entries();
    std::reverse(entries.begin(), entries.end());
    note("take away the permission to "s + what);
    for (const fs::path& entry : entries) fs::permissions(entry, removed, fs::perm_options::remove);
    static_cast<void>(trial.config()); // Only root may be able to read the plugin.
    obey_permissions();
    if (faccessat(AT_FDCWD, file.c_str(), W_OK, AT_EACCESS) == 0) skip("this file system ignores permissions");
}

void unknown_id(const Trial& trial) {
    const Backend backend = trial.open_with({state("a", 1), state("c", 1)});
    const Record absent = state("b", 1);
    for (const Query& query : queries_for(absent)) expect_error(find(backend, query), Kind::NotFound);
}

void absent_store(const Trial& trial) {
    expect_error(latest(trial.open(), "a"), Kind::IOError);
}

void names_the_place(const Trial& trial) {
    const auto found = open_and_find(trial);
    expect_refused(found);
    expect_mention(found.error(), trial.scratch(), "the store's resolved location");
}

void foreign_store(const Trial& trial) {
    plant_foreign_file(trial);
    const auto before = trial.contents();
    expect_refused(open_and_find(trial));
    expect_refused(guarded([&] { return try_save(trial.try_open().value(), {state("a", 1)}, Durability::strict); }));
    trial.expect_unchanged(before);
}

void unreadable_store(const Trial& trial) {
    in_new_process([&] { trial.fill({state("a", 1)}); });
    restrict(trial, fs::perms::all, "read");
    expect_error(open_and_find(trial), Kind::IOError);
}

void no_secrets(const Trial& trial) {
    std::vector<OptionValue> secrets = all_values(trial.config());
    std::erase_if(secrets, [](const OptionValue& value) {
        // A shorter one could turn up by chance.
        return value.type != CAIRN_OPTION_SECRET || value.text.size() < 6;
    });
    if (secrets.empty()) skip("the config sets no secret of 6 bytes or more");

    static std::string said;
    set_log([](std::string_view line) { said += line; });
    std::string shown;
    {
        const Backend backend = trial.open();
        shown = backend->traits().location + show(latest(backend, "a"));
        save(backend, {state("a", 1)});
        shown += show(latest(backend, "b"));
        if (const auto result = try_save(backend, {unwritable()}, Durability::strict); !result) {
            shown += show(result.error());
        }
        begin(backend, {state("dropped", 1)});
    }
    set_log({});
    for (const OptionValue& secret : secrets) {
        expect((shown + said).find(secret.text) == std::string::npos, "no secret in the location, an error or the log",
               "the value of " + quote(secret.name));
    }
}

void creates_nothing(const Trial& trial) {
    {
        const Backend backend = trial.open();
        static_cast<void>(latest(backend, "a"));
        static_cast<void>(backend->exists());
        static_cast<void>(backend->refresh());
        static_cast<void>(backend->list({}, Payloads::skip, {}));
        must(backend->finalize());
        trial.expect_unchanged({});
    }
    trial.expect_unchanged({});
}

void reading_changes_nothing(const Trial& trial) {
    in_new_process([&] { trial.fill({state("a", 1)}); });
    const auto before = trial.contents();
    {
        const auto reader = must(trial.open()->reader());
        expect_record(reader->find_latest("a"), state("a", 1));
        trial.expect_unchanged(before);
    }
    trial.expect_unchanged(before);
}

void creates_parents(const Trial& trial) {
    const Trial nested = trial.another("/two/deep");
    nested.fill({state("a", 1)});
    expect_holds(nested.open(), {state("a", 1)});
}

void read_only(const Trial& trial) {
    const Backend backend = trial.open(Access::read_only);
    expect_error(try_save(backend, {state("a", 1)}, Durability::strict), Kind::IOError);
    trial.expect_unchanged({});
}

void write_protected(const Trial& trial) {
    in_new_process([&] { trial.fill({state("a", 1)}); });
    restrict(trial, fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write, "write");
    for (const Access access : {Access::read_only, Access::read_write}) {
        expect_record(open_and_find(trial, access), state("a", 1));
    }
}

void exists_after_writer(const Trial& trial) {
    const auto expect_exists = [](const Backend& backend, bool wanted) {
        expect(must(backend->exists()) == wanted, wanted ? "true" : "false", wanted ? "false" : "true");
    };
    {
        const Backend backend = trial.open();
        if (trial.has(Capability::persistent)) expect_exists(backend, false);
        save(backend, {state("a", 1)});
        expect_exists(backend, true);
    }
    if (trial.has(Capability::persistent)) expect_exists(trial.open(Access::read_only), true);
}

void exists_unreadable(const Trial& trial) {
    const Trial nested = trial.another("/inside");
    in_new_process([&] { nested.fill({state("a", 1)}); });
    restrict(trial, fs::perms::all, "read");
    expect_error(nested.try_open().and_then([](const Backend& backend) { return backend->exists(); }), Kind::IOError);
}

void exists_foreign(const Trial& trial) {
    plant_foreign_file(trial);
    expect_error(trial.try_open().and_then([](const Backend& backend) { return backend->exists(); }), Kind::IOError);
}

} // namespace

Groups store_checks() {
    return {
        {"errors",
         "NotFound means that the store was read",
         {{"unknown-id", "An id that the store lacks is NotFound.", any_backend, unknown_id},
          {"absent-store", "A store that does not exist opens, but reading it is IOError.", persistent, absent_store},
          {"names-the-place", "The error for an absent store says where it looked.", persistent, names_the_place},
          {"foreign-store", "Another program's file is refused, and left untouched.", on_disk, foreign_store},
          {"unreadable-store", "A store that may not be read is IOError.", on_disk, unreadable_store},
          {"no-secrets", "A secret option appears in no location, error or log.", any_backend, no_secrets}}},
        {"open",
         "Opening and reading create nothing",
         {{"creates-nothing", "Until the first Writer, nothing is made.", on_disk, creates_nothing},
          {"reading-changes-nothing", "Reading a store adds and changes no file.", on_disk, reading_changes_nothing},
          {"creates-parents", "The first Writer makes the store's parent folders.", on_disk, creates_parents},
          {"read-only", "A backend opened read-only refuses to write, with IOError.", any_backend, read_only},
          {"write-protected", "A store that may not be written can be read.", on_disk, write_protected}}},
        {"exists",
         "The exists extension",
         {{"after-writer", "exists is false before the first Writer, and true after it.", with(Extension::exists),
           exists_after_writer},
          {"unreadable", "A store behind a folder that may not be read is IOError, never false.",
           with(Extension::exists, on_disk), exists_unreadable},
          {"foreign", "Another program's file is IOError, neither true nor false.", with(Extension::exists, on_disk),
           exists_foreign}}}};
}

} // namespace cairn::conformance
