// Scripted uses of a store, which carry on past any failure and keep a Ledger of what was acknowledged.
#pragma once

#include "ledger.hpp"
#include "sabotage.hpp"

namespace cairn::faults {

struct Script {
    enum class Plot {
        first_run, ///< From no store: commits of both kinds, a discard, finalize, erase and compact.
        chatter,   ///< From no store: a long run of tiny relaxed commits, as ngen makes.
        upkeep,    ///< From a damaged store with a killed writer's file: repair, erase, compact and a commit.
    };

    Plot plot = Plot::first_run;
    std::size_t payload_size = 0;
    Image start = {};
    Ledger ledger = {}; ///< Of `start`.

    std::string name() const;
    bool is_large() const;
};

/// Those that suit the site. One has events that overflow the write buffers.
std::vector<Script> scripts_for(const Site& site);

class Run {
public:
    /// Lays the script's start at the site.
    Run(const Site& site, const Script& script);

    /// Only calls into cairn are exposed to `saboteur`. `between` is called after each, once the Ledger has its
    /// outcome. Throws if a lookup is wrong, or if a failure is anything but IOError.
    void play(const Saboteur& saboteur, const std::function<void()>& between = {});

    const Ledger& ledger() const { return ledger_; }
    /// The message of each failure.
    const std::vector<std::string>& errors() const { return errors_; }

private:
    template <class Body> auto exposed(const Body& body);
    template <class AnyResult> bool succeeded(const AnyResult& result);
    template <class Body> bool maintain(const Body& body);
    const std::vector<Record>& begin(std::int64_t step, Fate fate);
    void note_commit(std::int64_t step, Durability durability);
    void settle(Fate fate);

    void first_run();
    void chatter();
    void upkeep();
    void commit(std::int64_t step, Durability durability);
    void commit_around_finalize(std::int64_t step);
    void discard(std::int64_t step);
    void finalize();
    void erase(std::int64_t first, std::int64_t last);
    void compact();
    void read();

    const Site& site_;
    const Script& script_;
    Ledger ledger_;
    std::vector<std::string> errors_;
    std::vector<std::int64_t> unsettled_; // Relaxed commits that no strict one or finalize has yet answered for.
    const Saboteur* saboteur_ = nullptr;
    std::function<void()> between_;
    Backend backend_;
};

} // namespace cairn::faults
