#include "common/test/no_locks.hpp"
#include "common/test/parts_suite.hpp"
#include "support/process.hpp"

#include <hdf5.h>

#include <thread>

namespace cairn::test {

std::string plugin_name() {
    return "hdf5";
}

namespace {

const std::string gzip = R"("compression": "gzip")";

struct Hdf5Store : PartsStore {
    std::string newest_file() const {
        std::string newest;
        for (const auto& entry : std::filesystem::directory_iterator(path)) {
            if (entry.path().extension() == ".h5") newest = std::max(newest, entry.path().string());
        }
        return newest;
    }
};

TEST_CASE_FIXTURE(Hdf5Store, "the child of a fork writes nothing to its parent's file when HDF5 shuts down") {
    const Store store = open(R"("batch_size": "64KiB")");
    auto writer = store->writer(some_epoch, Durability::strict).value();
    const auto write = [&](std::int64_t step) { writer->write(state("a", step, std::string(70'000, 'x'))).value(); };
    for (const std::int64_t step : {1, 2}) write(step);
    Child child([&] {
        while (!std::filesystem::exists(folder / "go")) std::this_thread::yield();
        H5close(); // As at exit.
    });
    for (const std::int64_t step : {3, 4}) write(step);
    writer->commit().value();
    write_file(folder / "go", "");
    CHECK(child.wait() == 0);
    CHECK(listed(open()).size() == 4);
}

#ifdef PYTHON_WITH_H5PY
TEST_CASE_FIXTURE(Hdf5Store, "the manual's h5py example prints the latest payload") {
    const std::string page = read_file(CAIRN_SOURCE_DIR "/docs/hdf5.md");
    const std::size_t start = page.find('\n', page.find("```python"));
    write_file(folder / "latest.py", page.substr(start, page.find("```", start) - start));

    const std::string winner("the\0winner", 10);
    save(open(), {state("cat-1", 2, "written earlier"), state("cat-10", 9, "another id")}).value();
    save(open(gzip), {state("", 2, ""), state("cat-1", 2, winner), state("cat-1", 2, "older run", 5)}).value();
    save(open(), {state("cat-1", 1, "older step")}).value();
    const Finished python = run_program({PYTHON_WITH_H5PY, folder / "latest.py", path, "cat-1"});
    CHECK(python.err == "");
    CHECK(python.out == winner);
}
#endif

TEST_CASE_FIXTURE(Hdf5Store, "it works where lock calls fail") {
    for (const int error : lock_errors) {
        Child child([&] {
            fail_lock_calls(error);
            save(open(), {state("a", error, std::to_string(error))}).value();
            open()->compact(Writers::stopped).value();
            at_step(open(), "a", error).value();
        });
        CHECK(child.wait() == 0);
        CHECK(text_of(at_step(open(), "a", error).value()) == std::to_string(error));
    }
}

TEST_CASE_FIXTURE(Hdf5Store, "gzip makes a smaller file, which reads without the option") {
    const std::string payload(200'000, 'x');
    save(open(gzip), {state("a", 1, payload)}).value();
    CHECK(std::filesystem::file_size(newest_file()) < payload.size() / 10);
    CHECK((latest(open(), "a") == payload));
}

TEST_CASE_FIXTURE(Hdf5Store, "a changed byte or a cut gives Corrupted or the right answer, never the step before") {
    save(open(), {state("a", 1, "old")}).value();
    save(open(), {state("a", 2, "new")}).value();
    const std::string file = newest_file();
    const std::string sound = read_file(file);
    const auto check_with = [&](const std::string& contents) {
        write_file(file, contents);
        const Store store = open_store("hdf5:" + path);
        if (const auto found = find(store, {"a"})) CHECK((*found == state("a", 2, "new")));
        else check_error(found, Kind::Corrupted, file);
    };
    for (std::size_t at = 0; at < sound.size(); at += 7) {
        CAPTURE(at);
        std::string changed = sound;
        changed[at] = static_cast<char>(~changed[at]);
        check_with(changed);
        if (at % 11 == 0) check_with(sound.substr(0, at));
    }
    // HDF5's own checksum passes a chunk that is all zeros, as a lost write can leave it.
    for (std::size_t at = 0; at < sound.size(); at += 256) check_with(std::string(sound).replace(at, 1024, 1024, '\0'));
    write_file(file, "");
    CHECK(text_of(at_step(open(), "a", 1).value()) == "old");
}

TEST_CASE_FIXTURE(Hdf5Store, "after a damaged header HDF5 prints nothing, even at exit") {
    save(open(), {state("a", 1, "x")}).value();
    const std::string sound = read_file(newest_file());
    for (const std::size_t header : {sound.find("OHDR"), sound.rfind("OHDR")}) {
        std::string changed = sound;
        changed.at(header + 40) ^= 1;
        write_file(newest_file(), changed);
        const Finished verify = run_program({CAIRN_BINARY_DIR "/bin/cairn", "verify", "hdf5:" + path});
        CHECK(verify.status == 4);
        CHECK_MESSAGE(!mentions(verify.err, "HDF5"), verify.err);
    }
}

TEST_CASE_FIXTURE(Hdf5Store, "a write that fails leaves no file, and HDF5 with nothing open") {
    const Store store = open();
    save(store, {}).value();
    const auto before = read_tree(path);
    for (const rlim_t room : {0, 100, 3000, 50'000}) {
        const ScopedLimit limit(RLIMIT_FSIZE, room);
        check_error(save(store, {state("a", 1, std::string(100'000, 'x'))}), Kind::IOError, "File too large");
    }
    CHECK(read_tree(path) == before);
    CHECK(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL) == 0);
}

TEST_CASE_FIXTURE(Hdf5Store, "the engine's error handler stays in place, and hears nothing") {
    int calls = 0;
    const H5E_auto2_t count = [](hid_t, void* counter) -> herr_t { return ++*static_cast<int*>(counter); };
    H5Eset_auto2(H5E_DEFAULT, count, &calls);
    save(open(), {state("a", 1, "x")}).value();
    write_file(newest_file(), std::string(4096, 'x'));
    check_error(find(open(), {"a"}), Kind::Corrupted, "file signature not found");
    CHECK(calls == 0);
    CHECK(H5Fclose(H5I_INVALID_HID) < 0);
    CHECK(calls == 1);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

TEST_CASE_FIXTURE(Hdf5Store, "the engine may close HDF5 between calls") {
    const std::string large(100'000, 'x');
    Store store = open();
    save(store, {state("a", 1, large)}).value();
    CHECK((latest(store, "a") == large));
    H5close();
    const hid_t own = H5Fcreate((folder / "output.h5").c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
    CHECK((latest(store, "a") == large));
    store.reset();
    CHECK(H5Fclose(own) >= 0);
}

TEST_CASE_FIXTURE(Hdf5Store, "a file of a later format is refused by name, and is not taken for damage") {
    save(open(), {state("a", 1, "x")}).value();
    const hid_t file = H5Fopen(newest_file().c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
    const hid_t format = H5Aopen(file, "cairn_format", H5P_DEFAULT);
    const std::int64_t later = 2;
    REQUIRE(H5Awrite(format, H5T_NATIVE_INT64, &later) >= 0);
    H5Aclose(format);
    H5Fclose(file);

    const auto before = read_tree(path);
    check_error(at_step(open(), "a", 1), Kind::IOError, "format 2");
    check_error(open()->erase({{Filter{}}}, Writers::stopped), Kind::IOError, "format 2");
    check_error(open()->repair(Writers::stopped, RepairMode::apply, {}), Kind::IOError, "format 2");
    CHECK(read_tree(path) == before);
}

TEST_CASE_FIXTURE(Hdf5Store, "a folder of someone else's HDF5 files is refused, and left alone") {
    std::filesystem::create_directory(path);
    H5Fclose(H5Fcreate((path + "/output.h5").c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT));
    const auto before = read_tree(path);
    check_error(save(open(), {state("a", 1, "x")}), Kind::IOError, "not an hdf5 store");
    check_error(open()->erase({{Filter{}}}, Writers::stopped), Kind::IOError, "output.h5");
    check_error(save(open_store("hdf5:" + path + "/output.h5"), {}), Kind::IOError, "Not a directory");
    CHECK(read_tree(path) == before);
}

} // namespace
} // namespace cairn::test
