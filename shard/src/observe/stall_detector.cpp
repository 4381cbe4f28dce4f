#include "observe/stall_detector.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <fmt/chrono.h>

namespace pinwheel::detail {

Watchdog::Watchdog(StallOptions options, unsigned shards, const std::vector<unsigned>& cpus)
    : options_{std::move(options)}, shards_(shards) {
    for (Watched& shard : shards_) shard.pulse.watchdog_ = this;
    if (options_.threshold == Duration::zero()) return;
    if (options_.threshold < std::chrono::microseconds{100}) {
        throw std::invalid_argument{
            fmt::format("the stall threshold is {}; it must be zero, or at least 100us", options_.threshold)};
    }
    if (options_.backtraceSignal != 0) ThreadProbe::installHandler(options_.backtraceSignal);
    thread_ = startHelperThread("pinwheel-stalls", cpus, [this] { run(); });
}

void Watchdog::stop() noexcept {
    std::unique_lock lock{mutex_};
    stopped_ = true;
    changed_.notify_one();
    lock.unlock();
    if (thread_.joinable()) thread_.join();
}

void Watchdog::watchThisThread(unsigned shard, std::shared_ptr<const LiveStats> liveStats) noexcept {
    const std::lock_guard lock{shards_[shard].mutex};
    shards_[shard].liveStats = std::move(liveStats);
    ThreadProbe& probe = shards_[shard].probe.emplace();
    if (options_.threshold != Duration::zero()) probe.keepFileOpen();
}

void Watchdog::stopWatching(unsigned shard) noexcept {
    const std::lock_guard lock{shards_[shard].mutex};
    shards_[shard].probe.reset();
}

void Watchdog::unpark() noexcept {
    if (!parked_.exchange(false)) return;
    const std::lock_guard lock{mutex_};
    changed_.notify_one();
}

void Watchdog::run() noexcept {
    std::unique_lock lock{mutex_};
    while (!changed_.wait_for(lock, interval_, [this] { return stopped_; })) {
        lock.unlock();
        for (Watched& shard : shards_) lookAt(shard);
        const bool quiet = allSlept();
        lock.lock();
        if (!quiet) continue;
        parked_ = true;
        if (allSlept()) changed_.wait(lock, [this] { return stopped_ || !parked_; });
        parked_ = false;
    }
}

void Watchdog::lookAt(Watched& shard) const noexcept {
    try {
        if (const std::optional<Stall> stall = examine(shard)) report(*stall);
    } catch (const std::bad_alloc&) {
        countDroppedLogLine();
    }
}

bool Watchdog::allSlept() noexcept {
    bool all = true;
    for (Watched& shard : shards_) {
        const std::uint64_t count = shard.pulse.count_;
        const bool unchanged = std::exchange(shard.pulseSeen, count) == count;
        const std::lock_guard lock{shard.mutex};
        const bool ended = shard.liveStats && !shard.probe;
        all &= ended || (unchanged && count % 2 == 1 && !shard.cpuTime);
    }
    return all;
}

std::optional<Stall> Watchdog::examine(Watched& shard) const {
    const std::lock_guard lock{shard.mutex};
    if (!shard.probe) return std::nullopt;
    const LiveStats& liveStats = *shard.liveStats;
    const auto progress = [&] {
        return liveStats.counters.of<&ReactorStats::numContextSwitches>().get() + liveStats.guardedRuns.get();
    };
    if (const std::uint64_t count = progress();
        std::exchange(shard.progress, count) != count || liveStats.runningNow() == nullptr) {
        if (shard.held >= options_.threshold && !shard.reported) ++shard.skipped;
        shard.cpuTime.reset();
        shard.held = {};
        shard.reported = false;
        return std::nullopt;
    }

    // Only time on the CPU or in a system call counts, and not time spent waiting for a CPU.
    const Duration cpuTime = shard.probe->cpuTime();
    const bool wasBlocked = std::exchange(shard.blocked, shard.probe->isBlocked());

    if (shard.cpuTime)
        shard.held += std::max(cpuTime - *shard.cpuTime, wasBlocked || shard.blocked ? interval_ : Duration{});
    shard.cpuTime = cpuTime;
    if (shard.reported || shard.held < options_.threshold || Clock::now() < shard.quietUntil) return std::nullopt;

    Stall stall{static_cast<unsigned>(&shard - shards_.data()), liveStats.describeRunning(), shard.held, shard.blocked};
    if (stall.culprit.empty() || progress() != shard.progress)
        return std::nullopt; // it has just ended, and this is another's name
    shard.reported = true;
    shard.quietUntil = saturatingAdd(Clock::now(), options_.reportInterval);
    stall.skipped = std::exchange(shard.skipped, 0);
    if (options_.backtraceSignal != 0) stall.backtrace = shard.probe->backtrace(options_.backtraceSignal);
    return stall;
}

void Watchdog::report(const Stall& stall) const {
    if (options_.onStall) return options_.onStall(stall);
    logMessage(
        LogLevel::Warning,
        fmt::format("shard {} is stalled: {} has been {} for {:.1f} ms{}", stall.shard, stall.culprit,
                    stall.blocked ? "blocked in a system call" : "computing",
                    std::chrono::duration<double, std::milli>{stall.length}.count(),
                    stall.skipped != 0 ? fmt::format(" ({} more stalls since the last report)", stall.skipped) : ""));
    for (const std::string& frame : stall.backtrace) logMessage(LogLevel::Warning, "    " + frame);
}

} // namespace pinwheel::detail
