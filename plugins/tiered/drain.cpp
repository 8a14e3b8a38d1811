#include "tiered/drain.hpp"

#include <cairn/text.hpp>

namespace cairn::tiered {

namespace {

using namespace std::chrono_literals;

void finalize(RecordBackend& backend) {
    if (const auto result = finalize_all(backend); !result) fail(io_error(result.error().message));
}

} // namespace

Drain::Drain(DrainSettings settings, std::shared_ptr<RecordBackend> durable, Log log)
    : settings_(std::move(settings)), durable_(std::move(durable)), log_(log),
      spool_(settings_.spool_path, has_spare_core()) {
    settings_.delay = std::min<std::chrono::milliseconds>(settings_.delay, 24h);
    // Reading needs no spool, so one that is unusable is for the first Writer to report.
    guarded([&] { mention_leftovers(); });
}

void Drain::mention_leftovers() {
    const std::size_t count = spool_.survey();
    if (count == 0) return;
    const std::string path = printable(spool_.path());
    log_("the spool " + path + " holds " + std::to_string(count) + (count == 1 ? " segment" : " segments") +
         " of other processes, which may not have reached " + durable_->traits().location +
         ". If those processes have ended, recover their commits with `cairn copy file:" + path +
         " CONFIG`, and then empty the spool");
}

void Drain::begin_event() {
    std::unique_lock lock(mutex_);
    if (!has_written_) {
        spool_.survey();
        const SignalsBlocked blocked;
        thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
        has_written_ = true;
    }
    if (spool_.backlog() >= settings_.backlog) await_drained(lock, spool_.committed() - settings_.backlog + 1);
}

void Drain::add(const RecordView& record) {
    const std::lock_guard lock(mutex_);
    spool_.add(record);
}

void Drain::commit() {
    const std::lock_guard lock(mutex_);
    const bool is_first = spool_.committed() == sent_ && failures_in_a_row_ == 0;
    const bool was_pressing = is_pressing();
    spool_.commit();
    if (is_first) due_ = Clock::now() + settings_.delay;
    if (is_first || is_pressing() != was_pressing) work_changed_.notify_one();
}

void Drain::discard() {
    const std::lock_guard lock(mutex_);
    spool_.discard();
}

bool Drain::in_event() {
    const std::lock_guard lock(mutex_);
    return spool_.in_event();
}

void Drain::flush() {
    std::unique_lock lock(mutex_);
    await_drained(lock, spool_.committed());
    lock.unlock();
    make_store();
}

void Drain::make_store() {
    if (store_made_ || !has_written_) return;
    const std::lock_guard lock(making_mutex_);
    if (!store_made_) durable_->writer({}, Durability::relaxed).value()->discard();
    store_made_ = true;
}

Drain::Tiers Drain::open_tiers() {
    make_store();
    while (true) {
        std::unique_lock lock(mutex_);
        Tiers tiers{spool_.undrained(), nullptr};
        const std::uint64_t seen = spool_.committed();
        lock.unlock();
        tiers.durable = durable_->reader().value();
        // Later commits that drained meanwhile would be wrongly outranked by these.
        if (!tiers.undrained || sent_ <= seen) return tiers;
    }
}

void Drain::await_drained(std::unique_lock<std::mutex>& lock, std::uint64_t target) {
    if (spool_.drained() >= target) return;
    // The failure of a round that began earlier may be old news.
    const std::uint64_t fresh_round = rounds_begun_ + 1;
    is_awaited_ = true;
    work_changed_.notify_one();
    round_ended_.wait(lock, [&] { return spool_.drained() >= target || rounds_ended_ >= fresh_round; });
    if (spool_.drained() < target) fail(Failure(last_failure_));
}

bool Drain::is_pressing() const {
    return is_awaited_ || (failures_in_a_row_ == 0 && spool_.backlog() >= settings_.backlog / 4);
}

void Drain::run(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (work_changed_.wait(lock, stop, [&] { return spool_.backlog() > 0; })) {
        // The delay lets a save finish with the machine to itself, and go out in few large pieces.
        work_changed_.wait_until(lock, stop, Clock::time_point(due_), [&] { return is_pressing(); });
        if (stop.stop_requested()) return;
        run_round(lock);
    }
}

void Drain::run_round(std::unique_lock<std::mutex>& lock) {
    ++rounds_begun_;
    is_awaited_ = false;
    sent_ = spool_.committed();
    const bool after_failure = failures_in_a_row_ > 0;
    std::vector<Stretch> stretches;
    Result<void> outcome = guarded([&] { stretches = spool_.cut(); });
    lock.unlock();
    if (outcome) outcome = guarded([&] { send(stretches, after_failure); });
    lock.lock();

    std::string news;
    if (outcome) {
        spool_.note_drained(stretches);
        failures_in_a_row_ = 0;
        if (spool_.backlog() == 0) is_awaited_ = false;
    } else {
        due_ = Clock::now() + 500ms * (1U << std::min(failures_in_a_row_++, 6U));
        last_failure_ = std::move(outcome.error());
        guarded([&] {
            last_failure_.message = "drain the spool " + printable(spool_.path()) + ": " + last_failure_.message +
                                    " (the commits stay in the spool, and will be tried again)";
            if (!after_failure) news = last_failure_.message;
        });
    }
    ++rounds_ended_;
    round_ended_.notify_all();

    // Closing a removed file frees its blocks, which no commit should wait for.
    lock.unlock();
    stretches.clear();
    cursors_.clear();
    if (!news.empty()) log_(news);
    lock.lock();
}

void Drain::send(const std::vector<Stretch>& stretches, bool after_failure) {
    make_store();
    // It may still hold the last try, and should not be handed another copy until it can store that one.
    if (after_failure) finalize(*durable_);
    for (const Stretch& stretch : stretches) stretch.replay(*durable_);
    finalize(*durable_);
}

} // namespace cairn::tiered
