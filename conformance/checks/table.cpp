// What abi.h asks of a plugin, where the C++ side of the host would hide a breach.
#include "checks/groups.hpp"

#include <cairn/plugin/import.hpp>

namespace cairn::conformance {
namespace {

/// A Reader as C sees it, on a store that holds the id `a`.
class RawReader {
public:
    explicit RawReader(const Trial& trial)
        : raw_(must(open_raw_backend(trial.config()))), backend_(abi::import_backend(raw_.table, raw_.handle)),
          reader_(nullptr, raw_.table->release_reader) {
        save(backend_, {state("a", 1, 100'000)});
        note("commit a record of the id 'a', then open_reader");
        void* opened = nullptr;
        must(abi::call([&](auto* errors) { return raw_.table->open_reader(raw_.handle, {}, &opened, errors); }));
        reader_.reset(opened);
    }

    struct Answer {
        cairn_status status = CAIRN_OK;
        std::vector<cairn_status> reported;
    };

    Answer find(std::string_view id, RecordSink& sink) const {
        note(show(Query{id}));
        Answer answer;
        const cairn_errors errors{&answer, [](void* context, cairn_status status, cairn_bytes) {
                                      static_cast<Answer*>(context)->reported.push_back(status);
                                  }};
        abi::LentSink lent(sink);
        const cairn_sink c_sink = lent.c_form();
        const cairn_query query = abi::to_c(Query{id});
        answer.status = raw_.table->find(reader_.get(), &query, &c_sink, &errors);
        return answer;
    }

private:
    RawBackend raw_;
    Backend backend_;
    abi::Handle reader_;
};

/// Counts what it is given.
class Tally final : public RecordSink {
public:
    void begin(const StoredRecord& record) override {
        if (full) throw std::bad_alloc();
        expect(++begins == 1, "one call of the sink's begin", "a second");
        announced = record.payload_size;
        received = record.payload.size();
    }
    void append(std::span<const char> piece) override { add(piece.size()); }
    std::span<char> extend(std::size_t size) override {
        add(size);
        return rooms_.emplace_back(size);
    }

    bool full = false;
    int begins = 0;
    std::uint64_t announced = 0;
    std::uint64_t received = 0;

private:
    void add(std::size_t size) {
        expect(begins == 1 || full, "the sink's begin to be called first", "a piece of payload before it");
        received += size;
    }

    std::vector<std::vector<char>> rooms_;
};

void expect_status(cairn_status status, cairn_status wanted) {
    const auto name = [](cairn_status value) {
        constexpr std::array names{"CAIRN_OK", "CAIRN_NOT_FOUND", "CAIRN_CORRUPTED", "CAIRN_IO_ERROR"};
        return value >= 0 && value < std::ssize(names) ? names[value] : "the status " + std::to_string(value);
    };
    expect(status == wanted, name(wanted), name(status));
}

void traits(const Trial& trial) {
    const cairn_plugin& table = *trial.config().plugin.table;
    expect(!trial.traits().location.empty(), "a location from describe", "an empty one");
    expect((trial.traits().capabilities.bits & ~table.capabilities) == 0 &&
               trial.traits().max_payload <= table.max_payload,
           "describe to keep or narrow the table's capabilities and max_payload", "more than the table declares");
    expect(trial.has(Capability::persistent) ||
               !(trial.has(Capability::relaxed_survives_kill) || trial.has(Capability::multi_process)),
           "persistent, beside relaxed_survives_kill or multi_process", "one of those without it");
}

void errors_reported(const Trial& trial) {
    const RawReader reader(trial);
    Tally sink;
    const auto found = reader.find("a", sink);
    expect_status(found.status, CAIRN_OK);
    expect(found.reported.empty(), "no report from a call that succeeds", "one");
    const auto missed = reader.find("b", sink);
    expect_status(missed.status, CAIRN_NOT_FOUND);
    expect(missed.reported.size() == 1, "one report", std::to_string(missed.reported.size()));
    expect_status(missed.reported.front(), missed.status);
}

void sink_protocol(const Trial& trial) {
    Tally sink;
    expect_status(RawReader(trial).find("a", sink).status, CAIRN_OK);
    expect(sink.begins == 1, "one call of the sink's begin", "none");
    expect(sink.announced == sink.received, "payload_size to be the " + std::to_string(sink.received) + " bytes sent",
           std::to_string(sink.announced));
}

void sink_failure(const Trial& trial) {
    const RawReader reader(trial);
    Tally sink;
    sink.full = true;
    note("the sink will refuse the record");
    expect_status(reader.find("a", sink).status, CAIRN_IO_ERROR);
    Tally roomy;
    expect_status(reader.find("a", roomy).status, CAIRN_OK);
}

} // namespace

Groups table_checks() {
    return {{"table",
             "The C table",
             {{"traits", "describe names the store, and promises no more than the table does.", any_backend, traits},
              {"errors-reported", "A call that fails reports once, with the status that it returns.", any_backend,
               errors_reported},
              {"sink-protocol", "A lookup calls begin once, then sends exactly payload_size bytes.", any_backend,
               sink_protocol},
              {"sink-failure", "A lookup whose sink fails is IOError, and the Reader stays usable.", any_backend,
               sink_failure}}}};
}

} // namespace cairn::conformance
