#include "support/results.hpp"

#include <cairn/plugin/kit.hpp>

#include <set>
#include <stdexcept>

namespace cairn::test {
namespace {

using Kind = BackendError::Kind;
using Calls = std::vector<std::string>;

constexpr std::chrono::system_clock::time_point epoch{std::chrono::seconds(1000)};

/// Stores nothing. It notes which hooks the kit calls, and fails those that a test names.
class Scripted final : public kit::Backend {
public:
    using Backend::Backend;
    using Backend::defer;

    Calls calls;
    std::set<std::string> failing;

private:
    struct EmptyView final : kit::View {
        explicit EmptyView(Scripted& owner) : backend(owner) {}
        bool find(const Query& /*query*/, RecordSink& /*sink*/) override {
            backend.called("find");
            return false;
        }
        void close() override { backend.called("close"); }
        Scripted& backend;
    };

    void called(const std::string& hook) {
        calls.push_back(hook);
        if (failing.contains(hook)) throw std::runtime_error(hook + " broke");
    }

    void begin_event() override { called("begin"); }
    void write_record(const RecordView& /*record*/) override { called("write"); }
    void commit_event(Durability /*durability*/) override { called("commit"); }
    void discard_event() override { called("discard"); }
    void make_durable() override { called("sync"); }
    std::unique_ptr<kit::View> open_view() override {
        called("view");
        return std::make_unique<EmptyView>(*this);
    }
};

Calls& logged() {
    static Calls lines;
    return lines;
}

struct Kit {
    Kit() {
        logged().clear();
        cairn_open_args args{};
        args.log = [](cairn_bytes line) { logged().emplace_back(line.data, line.size); };
        backend = std::make_shared<Scripted>(OpenContext(args, {.location = "the-store", .max_payload = 10}));
    }

    std::unique_ptr<Writer> writer(Durability durability = Durability::relaxed) const {
        return backend->writer(epoch, durability).value();
    }

    Calls finalize_errors() const {
        Calls messages;
        if (const auto result = backend->finalize(); !result) {
            for (const BackendError& error : result.error()) messages.push_back(error.message);
        }
        return messages;
    }

    std::shared_ptr<Scripted> backend;
    Record record{"cat-1", 1, 3600, bytes("state")};
};

TEST_CASE_FIXTURE(Kit, "commit is final, whether or not it succeeds, and frees the slot only once") {
    SUBCASE("it succeeds") {}
    SUBCASE("it fails") {
        backend->failing = {"commit"};
    }
    auto old = writer();
    CHECK(old->commit().has_value() == backend->failing.empty());

    const auto successor = writer();
    backend->calls.clear();
    check_error(old->write(record), Kind::IOError, "has ended");
    check_error(old->commit(), Kind::IOError, "has ended");
    old->discard();
    old.reset();
    check_error(backend->writer(epoch, Durability::relaxed), Kind::IOError, "single Writer");
    CHECK(backend->calls.empty());
}

TEST_CASE_FIXTURE(Kit, "a Writer that could not begin takes no slot") {
    backend->failing = {"begin"};
    check_error(backend->writer(epoch, Durability::strict), Kind::IOError, "begin broke");
    backend->failing.clear();
    CHECK(writer()->commit().has_value());
}

TEST_CASE_FIXTURE(Kit, "a failed write that the caller ignores fails the commit, and is not reported again") {
    backend->failing = {"write"};
    const auto event = writer();
    CHECK_FALSE(event->write(record).has_value());
    backend->failing.clear();
    check_error(event->write(record), Kind::IOError, "write broke");
    check_error(event->commit(), Kind::IOError, "write broke");
    CHECK(backend->calls == Calls{"begin", "write", "discard"});
    CHECK(finalize_errors().empty());
}

TEST_CASE_FIXTURE(Kit, "an id or payload over the limit never reaches the storage") {
    check_error(writer()->write(Record(std::string(max_id_size + 1, 'x'), 0, 0, {})), Kind::IOError, "limit of 65535");
    check_error(writer()->write(Record("a", 0, 0, bytes("eleven long"))), Kind::IOError, "limit of 10");
    CHECK(backend->calls == Calls{"begin", "discard", "begin", "discard"});
}

TEST_CASE_FIXTURE(Kit, "a Writer dropped with records is logged, and reported by one finalize") {
    writer()->write(record).value();
    CHECK(backend->calls == Calls{"begin", "write", "discard"});
    REQUIRE(logged().size() == 1);
    CHECK(mentions(logged().front(), "the-store: a Writer was dropped"));
    CHECK(finalize_errors() == logged());
    CHECK(finalize_errors().empty());
}

TEST_CASE_FIXTURE(Kit, "a Writer that is empty, discarded or known to have failed is dropped in silence") {
    auto event = writer();
    SUBCASE("empty") {}
    SUBCASE("discarded") {
        event->write(record).value();
        event->discard();
    }
    SUBCASE("failed") {
        event->write(record).value();
        backend->failing = {"write"};
        CHECK_FALSE(event->write(record).has_value());
    }
    event.reset();
    CHECK(finalize_errors().empty());
    CHECK(logged().empty());
}

TEST_CASE_FIXTURE(Kit, "deferred errors fail strict commits until finalize has returned each of them once") {
    backend->defer({Kind::IOError, "first upload lost"});
    backend->defer({Kind::IOError, "second upload lost"});
    CHECK(writer()->commit().has_value());
    check_error(writer(Durability::strict)->commit(), Kind::IOError, "first upload lost");

    backend->failing = {"sync"};
    CHECK(finalize_errors() == Calls{"first upload lost", "second upload lost", "sync broke"});
    backend->failing.clear();
    CHECK(writer(Durability::strict)->commit().has_value());
    CHECK(finalize_errors().empty());
}

TEST_CASE_FIXTURE(Kit, "a discard that fails in a destructor comes out of finalize") {
    backend->failing = {"discard"};
    writer().reset();
    CHECK(finalize_errors() == Calls{"discard broke"});
}

TEST_CASE_FIXTURE(Kit, "with_writer commits only if its closure succeeds") {
    const auto run = [&](const auto& ending) {
        backend->calls.clear();
        return backend->with_writer(epoch, Durability::strict, [&](Writer& event) {
            event.write(record).value();
            return ending();
        });
    };
    const Calls discarded{"begin", "write", "discard"};
    CHECK(run([] {}).has_value());
    CHECK(backend->calls == Calls{"begin", "write", "commit"});

    check_error(run([]() -> Result<void> { return corrupted("returned"); }), Kind::Corrupted, "returned");
    CHECK(backend->calls == discarded);
    check_error(run([] { Result<int>(not_found("raised")).value(); }), Kind::NotFound, "raised");
    CHECK(backend->calls == discarded);
    CHECK_THROWS_AS(run([] { throw std::domain_error("the caller's own"); }), std::domain_error);
    CHECK(backend->calls == discarded);
    CHECK(finalize_errors().empty());
}

TEST_CASE_FIXTURE(Kit, "with_reader reports a failure to open, to look up or to close") {
    const auto look_up = [](Reader& reader) { reader.find_at_step("cat-1", 7).value(); };
    check_error(backend->with_reader({}, look_up), Kind::NotFound, "'cat-1' at step 7 in the-store");
    CHECK_THROWS_AS(backend->with_reader({}, [](Reader&) { throw std::domain_error("own"); }), std::domain_error);
    CHECK(backend->calls == Calls{"view", "find", "view"});

    backend->failing = {"close"};
    check_error(backend->with_reader({}, [](Reader&) {}), Kind::IOError, "close broke");
    backend->failing = {"view"};
    check_error(backend->with_reader({}, look_up), Kind::IOError, "view broke");
}

TEST_CASE_FIXTURE(Kit, "whatever a predicate or a hook throws comes back as IOError") {
    const auto find_within = [&](const IdPredicate& scope) { return backend->reader(scope).value()->find_latest("a"); };
    check_error(find_within([](const std::string&) -> bool { throw std::bad_alloc(); }), Kind::IOError,
                "out of memory");
    check_error(find_within([](const std::string&) -> bool { throw 42; }), Kind::IOError, "unknown type");
    backend->failing = {"find"};
    check_error(find_within({}), Kind::IOError, "find broke");
    check_error(find_within(exact_id("b")), Kind::NotFound, "scope");
}

} // namespace
} // namespace cairn::test
