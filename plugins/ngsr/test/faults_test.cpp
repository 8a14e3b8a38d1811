#include "ngsr/test/wire.hpp"
#include "support/process.hpp"

#include <unistd.h>

namespace cairn::test {
namespace {

struct ThreeRecords : NgsrFile {
    std::string whole = wire({state("cat-1", 1, "one"), state("cat-2", 1, "two")});
    std::string last = wire({state("cat-1", 2, "three")});
};

TEST_CASE_FIXTURE(ThreeRecords, "a bad magic, version or length is Corrupted, with the file and offset") {
    const std::map<std::size_t, std::string> causes{{0, "bad magic"}, {4, "bad version"}, {38, "bad length"}};
    for (const auto& [byte, cause] : causes) {
        std::string contents = whole + last;
        contents[whole.size() + byte] = 'x';
        const Store store = open_with(contents);
        const std::string message = path + " at offset " + std::to_string(whole.size()) + ": " + cause;
        check_error(find(store, {"cat-2"}), Kind::Corrupted, message);
        check_error(at_step(store, "absent", 9), Kind::Corrupted, message);
        check_error(verify(store), Kind::Corrupted, message);

        Texts payloads;
        check_error(list_into(store, payloads), Kind::Corrupted, message);
        CHECK(payloads == Texts{"one", "two"});
        check_error(save(store, {state("cat-3", 1, "new")}), Kind::Corrupted, message);
        CHECK(read_file(path) == contents);
    }
}

TEST_CASE_FIXTURE(ThreeRecords,
                  "a length that reaches past later records is not taken for a cut, even if they are cut") {
    constexpr std::size_t magic_and_version = 5;
    for (const std::size_t damaged : {std::size_t{0}, whole.size() / 2}) {
        for (std::size_t kept = magic_and_version; kept <= last.size(); ++kept) {
            INFO("the record at ", damaged, ", with ", kept, " bytes of the last");
            std::string contents = whole + last.substr(0, kept);
            contents[damaged + 33] = 1;
            const Store store = open_with(contents);
            const std::string message = "offset " + std::to_string(damaged) + ": bad length";
            check_error(find(store, {"cat-1"}), Kind::Corrupted, message);
            check_error(find(store, {"cat-2"}), Kind::Corrupted, message);
            check_error(save(store, {}), Kind::Corrupted, message);
            CHECK(read_file(path) == contents);
        }
    }
}

TEST_CASE_FIXTURE(ThreeRecords, "a cut payload that merely has the magic in it is a cut") {
    const std::string record = wire({state("cat-1", 2, "NGSR\x01" + std::string(100, 'x'))});
    CHECK(latest(open_with(whole + record.substr(0, record.size() - 1)), "cat-2") == "two");
}

TEST_CASE_FIXTURE(NgsrFile, "some other file is refused and left alone") {
    const Store store = open_with("id,discharge\n");
    check_error(store->exists(), Kind::IOError, "not an NGSR file");
    check_error(find(store, {"id"}), Kind::Corrupted, "offset 0: bad magic");
    check_error(save(store, {state("a", 1, "x")}), Kind::Corrupted);
    CHECK(read_file(path) == "id,discharge\n");
}

TEST_CASE_FIXTURE(ThreeRecords, "an unreadable file or folder is IOError, even behind a glob") {
    using std::filesystem::perms;
    write_file(folder / "0/run.ngsr", whole);
    write_file(folder / "1/run.ngsr", last);
    const Store store = open_store("ngsr:" + folder / "*/run.ngsr");
    std::filesystem::permissions(folder.path(), perms::all & ~perms::group_write & ~perms::others_write,
                                 std::filesystem::perm_options::add);
    for (const std::string& locked : {folder / "1/run.ngsr", folder / "1"}) {
        std::filesystem::permissions(locked, perms::none);
        Child reader([&] {
            constexpr uid_t nobody = 65534;
            if (::geteuid() == 0 && ::setuid(nobody) != 0) throw std::runtime_error("could not give up root");
            for (const BackendError& error : {find(store, {"cat-1"}).error(), store->exists().error()}) {
                if (error.kind != Kind::IOError || !mentions(error.message, "1/run.ngsr: Permission denied")) {
                    throw std::runtime_error(error.message);
                }
            }
        });
        CHECK(reader.wait() == 0);
        std::filesystem::permissions(locked, perms::all);
    }
}

TEST_CASE_FIXTURE(ThreeRecords, "a cut record spoils only the lookups that it could have won") {
    constexpr std::size_t step_end = 13;
    const std::size_t id_end = last.size() - std::string_view("three").size();
    for (std::size_t kept = 1; kept < last.size(); ++kept) {
        CAPTURE(kept);
        const Store store = open_with(whole + last.substr(0, kept));
        check_error(find(store, {"cat-1"}), Kind::Corrupted, "cut short");
        check_error(at_step(store, "cat-1", 2), Kind::Corrupted, "offset " + std::to_string(whole.size()));
        check_error(find(store, {"cat-1", Query::Kind::at_time, 7200}), Kind::Corrupted);

        if (kept < id_end) check_error(find(store, {"cat-2"}), Kind::Corrupted);
        else CHECK(latest(store, "cat-2") == "two");

        Texts payloads;
        const Result<void> first_step = list_into(store, payloads, {.first_step = 1, .last_step = 1});
        CHECK(payloads == Texts{"one", "two"});
        CHECK(first_step.has_value() == (kept >= step_end));
        CHECK(at_step(store, "cat-1", 1).has_value() == (kept >= step_end));
    }
}

TEST_CASE_FIXTURE(ThreeRecords, "a rerun outranks the cut record of a rank that never came back") {
    write_file(folder / "3.ngsr", last.substr(0, last.size() - 1));
    write_file(folder / "0.ngsr", wire({state("cat-1", 2, "again", 2000)}));
    const Store store = open_store("ngsr:" + folder / "*.ngsr");
    CHECK(latest(store, "cat-1") == "again");
    CHECK(listed(store, {.epoch = 2000}) == Texts{"again"});

    std::string lost;
    check_error(store->verify({}, [&](const Damage& damage) { lost = damage.record->id; }), Kind::Corrupted);
    CHECK(lost == "cat-1");
}

TEST_CASE_FIXTURE(ThreeRecords, "a write after a cut moves the torn bytes to a side file") {
    const Record next = state("cat-1", 2, "rewritten");
    for (const std::size_t kept : {1, 2}) {
        const std::string torn = last.substr(0, kept * 23);
        const Store store = open_with(whole + torn);
        check_error(find(store, {"cat-1"}), Kind::Corrupted);
        save(store, {next}).value();
        CHECK(latest(store, "cat-1") == "rewritten");
        CHECK(read_file(path) == whole + wire({next}));
        CHECK(read_file(path + ".cairn-torn-" + std::to_string(kept)) == torn);
    }
    CHECK(verify(open_store("ngsr:" + folder / "*")).has_value());
}

TEST_CASE_FIXTURE(ThreeRecords, "a write that fails inside with_writer is reported, and leaves nothing behind") {
    const Store store = open_with(whole);
    const ScopedLimit limit(RLIMIT_FSIZE, 400'000);
    const Record large = state("large", 1, std::string(300'000, 'x'));
    const Result<void> result = store->with_writer(some_epoch, Durability::relaxed, [&](Writer& writer) {
        CHECK(writer.write(large).has_value());
        CHECK_FALSE(writer.write(large).has_value());
    });
    check_error(result, Kind::IOError, "File too large");
    CHECK(read_file(path) == whole);
    save(store, {state("cat-1", 2, "three")}).value();
    CHECK(read_file(path) == whole + last);
}

TEST_CASE_FIXTURE(ThreeRecords, "a file that is rewritten under a Reader gives an error, not another record") {
    const Store store = open_with(whole);
    const auto reader = store->reader().value();
    write_file(path, wire({state("cat-2", 1, "two"), state("cat-1", 1, "one")}));
    check_error(reader->find_latest("cat-1"), Kind::IOError, "rewritten");
    write_file(path, last);
    check_error(reader->find_latest("cat-2"), Kind::IOError, "rewritten");
    store->refresh().value();
    CHECK(listed(store) == Texts{"three"});
}

} // namespace
} // namespace cairn::test
