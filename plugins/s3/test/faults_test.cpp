// A service that refuses, fails, lies or dies.
#include "s3/test/cloud.hpp"

#include <csignal>
#include <regex>

namespace cairn::test {
namespace {

constexpr const char* impatient = R"(, "timeout": "200ms")";

/// Large enough to be uploaded in parts.
const std::vector<Record>& large_event() {
    static const std::vector<Record> event{state("large", 1, noise(9 << 20))};
    return event;
}

void check_holds_large_event(const Store& store) {
    CHECK((find(store, {"large"}).value() == large_event().front()));
}

/// Serves a listing two keys at a time. The page that starts at `broken_key` gets `broken_page`.
Proxy::Rule in_small_pages(int broken_key = -1, const std::string& broken_page = "") {
    return [=, keys = std::make_shared<Texts>()](const Request& request) {
        if (!request.is("GET", "list-type")) return request.forward();
        std::smatch token;
        const bool is_later = std::regex_search(request.line, token, std::regex("continuation-token=([0-9]+)"));
        const int first = is_later ? std::stoi(token[1]) : 0;
        if (first == broken_key) return broken_page;
        if (!is_later) {
            const std::string whole = request.forward();
            const std::regex entry("<Contents>.*?</Contents>");
            keys->assign(std::sregex_token_iterator(whole.begin(), whole.end(), entry), {});
        }
        std::string page = "<ListBucketResult><Name>cairn</Name>";
        for (int key = first; key < first + 2 && key < std::ssize(*keys); ++key) page += keys->at(key);
        if (first + 2 < std::ssize(*keys)) {
            page += "<IsTruncated>true</IsTruncated><NextContinuationToken>" + std::to_string(first + 2) +
                    "</NextContinuationToken>";
        }
        return answer(200, page + "</ListBucketResult>");
    };
}

TEST_CASE_FIXTURE(Cloud, "a store that cannot be read is IOError, never NotFound or absent") {
    save(direct(), {state("a", 1, "one")}).value();
    for (const auto& [status, code] : {std::pair{403, "AccessDenied"}, {500, "InternalError"}}) {
        refuse("GET", status, code);
        check_error(find(open(impatient), {"a"}), Kind::IOError, code);
        check_error(open(impatient)->exists(), Kind::IOError, url);

        proxy.forward_all();
        const Store listed_already = open(impatient);
        listed_already->reader().value();
        refuse("GET", status, code);
        check_error(find(listed_already, {"a"}), Kind::IOError, code);
        proxy.forward_all();
        CHECK(latest(listed_already, "a") == "one");
    }
    check_error(open_store("s3://no-such-bucket/x")->exists(), Kind::IOError, "NoSuchBucket");
    check_error(save(open_store("s3://no-such-bucket/x"), {}), Kind::IOError, "NoSuchBucket");
}

TEST_CASE_FIXTURE(Cloud, "pages of two keys are all seen, and a failed later page is no short list") {
    const Store store = direct();
    for (int step = 1; step <= 7; ++step) save(store, {state("a", step, std::to_string(step))}).value();
    proxy.set_rule(in_small_pages());
    CHECK(listed(open()) == Texts{"1", "2", "3", "4", "5", "6", "7"});

    const std::string start = "<ListBucketResult><Name>cairn</Name>";
    for (const std::string& broken :
         {refusal(500, "InternalError"), refusal(200, "InternalError"), answer(200, ""), answer(200, start),
          answer(200, start + "<IsTruncated>true</IsTruncated></ListBucketResult>"), std::string()}) {
        CAPTURE(broken);
        proxy.set_rule(in_small_pages(4, broken));
        check_error(find(open(R"(, "timeout": "1ms")"), {"a"}), Kind::IOError, "list " + url);
    }
}

TEST_CASE_FIXTURE(Cloud, "bursts of 503, dropped connections and cut answers are ridden out") {
    const std::vector<std::pair<const char*, Proxy::Rule>> faults{
        {"503", [](const Request&) { return refusal(503, "SlowDown"); }},
        {"stalled", [](const Request&) { return refusal(400, "IncompleteBody"); }},
        {"dropped before", [](const Request&) { return ""; }},
        {"dropped after", [](const Request& request) { return request.forward().substr(0, 0); }},
        {"cut", [](const Request& request) {
             const std::string reply = request.forward();
             return reply.ends_with("\r\n\r\n") ? "" : reply.substr(0, reply.size() - 10);
         }}};
    const std::string base = url;
    for (const auto& [name, fault] : faults) {
        const std::string what = name;
        CAPTURE(what);
        url = base + '/' + what;
        // The first tries of each distinct request fail.
        const auto tries = std::make_shared<std::pair<std::mutex, std::map<std::string, int>>>();
        proxy.set_rule([tries, fault = fault, burst = what == "503" ? 2 : 1](const Request& request) {
            std::unique_lock lock(tries->first);
            const bool fails = ++tries->second[request.line] <= burst;
            lock.unlock();
            return fails ? fault(request) : request.forward();
        });
        save(open(), large_event()).value();
        check_holds_large_event(open());
    }
}

TEST_CASE_FIXTURE(Cloud, "completing an upload is never a false success") {
    const std::string whole =
        answer(200, "<CompleteMultipartUploadResult><ETag>x</ETag></CompleteMultipartUploadResult>");
    const auto aborted = std::make_shared<std::atomic<int>>();
    const auto lie = [&](const std::string& reply, int times) {
        proxy.set_rule([=, told = std::make_shared<int>()](const Request& request) {
            if (request.is("POST", "uploadId") && (*told)++ < times) return reply;
            std::string forwarded = request.forward();
            if (request.is("DELETE", "uploadId") && forwarded.starts_with("HTTP/1.1 204")) ++*aborted;
            return forwarded;
        });
    };
    const std::string base = url;
    for (const std::string& reply : {refusal(200, "InternalError"), whole.substr(0, whole.size() - 20),
                                     answer(200, "<CompleteMultipartUploadResult><ET"), answer(200, "")}) {
        CAPTURE(reply);
        url += "x";
        *aborted = 0;
        lie(reply, 1000);
        check_error(save(open(impatient), large_event()), Kind::IOError, "complete the upload");
        CHECK(*aborted == 1);
        CHECK_FALSE(direct()->exists().value());

        lie(reply, 1);
        save(open(), large_event()).value();
        check_holds_large_event(direct());
    }
}

TEST_CASE_FIXTURE(Cloud, "an upload outlasts a restart of the server") {
    const auto parts_lost = std::make_shared<std::atomic<int>>();
    proxy.set_rule([=, once = std::make_shared<std::once_flag>()](const Request& request) {
        if (!request.is("PUT", "partNumber=2")) return request.forward();
        std::call_once(*once, [&] {
            ::kill(std::stoi(std::getenv("CAIRN_TEST_LAUNCHER_PID")), SIGUSR1);
            const Request probe{"GET /minio/health/live HTTP/1.1", "\r\nHost: 127.0.0.1", ""};
            eventually([&] { return probe.forward().empty(); });
        });
        std::string reply = request.forward();
        if (reply.empty()) ++*parts_lost;
        return reply;
    });
    save(open(), large_event()).value();
    CHECK(*parts_lost > 0);
    check_holds_large_event(direct());
}

TEST_CASE_FIXTURE(Cloud, "a failed upload fails the next commit and finalize, and nothing overtakes it") {
    const Store store = open(R"(, "batch_size": "10kB")");
    proxy.set_rule([](const Request& request) {
        return request.is("PUT", ".step1_") ? refusal(403, "AccessDenied") : request.forward();
    });
    save(store, {state("a", 1, noise(10'000))}, Durability::relaxed).value();
    Result<void> next;
    CHECK(eventually([&] { return !(next = save(store, {}, Durability::relaxed)); }));
    check_error(next, Kind::IOError, "AccessDenied");
    check_error(save(store, {state("refused", 2, "")}), Kind::IOError, "AccessDenied");
    CHECK(mentions(error_of(store->finalize()), "AccessDenied"));
    CHECK(latest(store, "a") == noise(10'000));
    CHECK_FALSE(direct()->exists().value());

    proxy.forward_all();
    store->finalize().value();
    CHECK(listed(direct()) == Texts{noise(10'000)});
}

TEST_CASE_FIXTURE(Cloud, "a failed strict commit is dropped, and the relaxed ones before it are not") {
    const Store store = open();
    save(store, {state("a", 1, "kept")}, Durability::relaxed).value();
    refuse("PUT", 403, "AccessDenied");
    check_error(save(store, {state("a", 2, "dropped")}), Kind::IOError, "AccessDenied");
    CHECK(latest(store, "a") == "kept");
    proxy.forward_all();
    store->finalize().value();
    CHECK(listed(direct()) == Texts{"kept"});
}

TEST_CASE_FIXTURE(Cloud, "an erase that is denied says so") {
    save(direct(), {state("a", 1, "one")}).value();
    refuse("DELETE", 403, "AccessDenied");
    const Filter all;
    check_error(open()->erase({&all, 1}, Writers::may_be_running), Kind::IOError, "AccessDenied");
}

TEST_CASE_FIXTURE(Cloud, "an endpoint that is silent or dead fails, and is named") {
    stalled = true;
    proxy.set_rule(
        [this](const Request& request) { return eventually([&] { return !stalled; }) ? "" : request.forward(); });
    check_error(open(R"(, "timeout": "1ms")")->exists(), Kind::IOError, "Timeout");
    stalled = false;
    proxy.stop_listening();
    check_error(open(impatient)->exists(), Kind::IOError, proxy.url());
}

} // namespace
} // namespace cairn::test
