// An engine's global may hold a backend past `main`, and by then the libraries under a plugin have been torn down.
#pragma once

#include "common/threads.hpp"

#include <cairn/plugin/kit.hpp>

#include <cxxabi.h>

namespace cairn {

/// If the backend is still open when the process exits, finalizes it before all that is set up by now is torn down.
inline void finalize_at_exit(std::weak_ptr<kit::Backend> backend, Log log) {
    struct Pending {
        std::weak_ptr<kit::Backend> backend;
        Log log;
        OwningProcess process = {};

        void run() const {
            const std::shared_ptr<kit::Backend> open = process.is_another() ? nullptr : backend.lock();
            if (!open) return;
            // On another thread, since this one has lost its thread-locals. And not for ever, since a signal's handler
            // may have called exit from inside the backend.
            std::packaged_task finalize([open] { return open->finalize(); });
            auto outcome = finalize.get_future();
            std::thread(std::move(finalize)).detach();
            if (outcome.wait_for(std::chrono::minutes(2)) != std::future_status::ready) {
                return log("finalize " + open->traits().location + ": not done two minutes into the process's exit");
            }
            if (const auto finalized = outcome.get(); !finalized) {
                for (const BackendError& error : finalized.error()) log(error.message);
            }
        }
    };
    const auto run = [](void* pending) {
        guarded([&] { std::unique_ptr<Pending>(static_cast<Pending*>(pending))->run(); });
    };
    // Any owner will do but none, for which ThreadSanitizer's stand-in drops the argument.
    auto* const pending = new Pending{std::move(backend), log};
    __cxxabiv1::__cxa_atexit(run, pending, pending);
}

} // namespace cairn
