// forgetful-engine STORE: keeps its backend in a global, and returns from main without finalizing it.
#include <cairn/host.hpp>

namespace {

std::shared_ptr<cairn::RecordBackend> backend;

} // namespace

int main(int /*argc*/, char** argv) {
    using cairn::Durability;
    backend = cairn::open_backend(argv[1]).value();
    for (int step = 0; step < 4; ++step) {
        const std::string_view state = step == 0 ? "strict" : "relaxed";
        const auto write = [&](cairn::Writer& writer) { return writer.write({"a", step, step, state}); };
        backend->with_writer({}, step == 0 ? Durability::strict : Durability::relaxed, write).value();
    }
}
