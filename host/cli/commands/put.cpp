#include "../payload_files.hpp"
#include "../store.hpp"

#include <ctime>

namespace cairn::cli {
namespace {

Exit run_put(const Arguments& arguments) {
    RecordView record(arguments.text("ID"), *arguments.integer("--step"), *arguments.time("--time"), {});
    record.checkpoint_epoch = arguments.epoch("--epoch").value_or(std::time(nullptr));
    if (record.id.size() > max_id_size) throw UsageError("an id can have at most " + count_of(max_id_size, "byte"));
    if (record.id.starts_with(reserved_id_prefix)) {
        throw UsageError("ids that start with " + quote(reserved_id_prefix) + " are reserved for cairn's own records");
    }

    const auto backend = open_store(arguments, Access::read_write);
    const InputPayload payload(arguments.has("FILE") ? arguments.text("FILE") : "-", backend->traits().max_payload);
    record.payload = payload.bytes();
    backend->with_writer({}, Durability::strict, [&](Writer& writer) { return writer.write(record); }).value();
    finalize(*backend);
    warn_unless_persistent(*backend);
    return Exit::fine;
}

} // namespace

Command put_command() {
    return {"put",
            "Store one record, durably",
            R"(Creates the store if there is none. A time is a year-first date, in UTC unless it has an offset, or
@SECONDS since 1970.

Examples:
  cairn put file:checkpoints cat-7:cfe --step 24 --time 2015-12-02 state.bin
  model --dump | cairn put run.json cat-7:cfe --step 30 --time '2015-12-02 06:00')",
            {store_parameter,
             required("ID", "Whose state it is"),
             {"FILE", "The payload; without it, standard input"},
             required("--step", "The simulation's step", "N"),
             required("--time", "The simulation's time", "T"),
             {"--epoch", "When it was saved; the default is now", "T"}},
            run_put};
}

} // namespace cairn::cli
