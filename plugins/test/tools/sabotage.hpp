// Faults from outside the product. The test program defines libc's file calls and `operator new`, so that those of
// every plugin that it loads come here first.
#pragma once

#include <functional>

namespace cairn::faults {

enum class Call {
    open,
    open_folder,
    close,
    measure,
    list,
    read,
    create,
    write,
    truncate,
    sync,
    rename,
    remove,
    make_folder
};

inline bool changes_the_disk(Call call) {
    return call >= Call::create;
}

/// What becomes of one call. The default lets it through.
struct Verdict {
    int error = 0;
    bool cut_short = false; ///< A read or write moves only half of its bytes.
};

/// Its functions are called one at a time, from any thread, and their own calls go straight through.
struct Saboteur {
    /// Before each call. `descriptor` is -1 for a call that takes none.
    std::function<Verdict(Call call, int descriptor)> on_call = {};
    std::function<bool()> fails_allocation = {};
    bool real_syncs = false; ///< Otherwise a sync that is let through does nothing, which is quicker.
};

/// While it lives, the whole process is at the saboteur's mercy.
class Exposure {
public:
    explicit Exposure(const Saboteur& saboteur);
    ~Exposure();
    Exposure(const Exposure&) = delete;
    Exposure& operator=(const Exposure&) = delete;
};

} // namespace cairn::faults
