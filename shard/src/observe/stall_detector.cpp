#include "observe/stall_detector.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/log.hpp>

#include <fmt/chrono.h>

#include <stdexcept>

namespace pinwheel::detail {
namespace {

/// A number that grows whenever a reactor goes from one piece of the user's code to another.
std::uint64_t progressOf(const LiveStats& liveStats) noexcept {
    return liveStats.counters.of<&ReactorStats::numContextSwitches>().get() + liveStats.guardedRuns.get();
}

void logStall(const Stall& stall) {
    const std::chrono::duration<double, std::milli> length = stall.length;
    const bool namesGroup = !stall.group.empty() && groupCount() > 1;
    const std::string culprit =
        namesGroup ? fmt::format("{} of group \"{}\"", stall.culprit, stall.group) : stall.culprit;
    std::string line = fmt::format("shard {} is stalled: {} has been {} for {:.1f} ms", stall.shard, culprit,
                                   stall.blocked ? "blocked in a system call" : "computing", length.count());
    const bool activitySaysMore = !stall.culprit.ends_with('"' + stall.activity + '"');
    if (activitySaysMore) line += fmt::format(" in activity {:?}", stall.activity);
    if (stall.skipped != 0) line += fmt::format(" ({} more stalls since the last report)", stall.skipped);
    logMessage(LogLevel::Warning, line);
    for (const std::string& frame : stall.backtrace) logMessage(LogLevel::Warning, "    " + frame);
}

} // namespace

StallDetector::StallDetector(StallOptions options, unsigned shards, const std::vector<unsigned>& cpus)
    : options_{std::move(options)}, shards_(shards) {
    for (SampledShard& shard : shards_) {
        shard.heartbeat.reportTo(*this);
        shard.tracker = StallTracker{options_};
    }
    if (options_.threshold == Duration::zero()) return;
    if (options_.threshold < std::chrono::microseconds{100}) {
        throw std::invalid_argument{
            fmt::format("the stall threshold is {}; it must be zero, or at least 100us", options_.threshold)};
    }
    if (options_.backtraceSignal != 0) shardPlatform().enableBacktraces(options_.backtraceSignal);
    thread_ = startHelperThread("pinwheel-stalls", cpus, [this] { run(); });
}

void StallDetector::stop() noexcept {
    std::unique_lock lock{mutex_};
    isStopped_ = true;
    changed_.notifyOne();
    lock.unlock();
    if (thread_.joinable()) thread_.join();
}

void StallDetector::attachThisThread(unsigned shard, std::shared_ptr<const LiveStats> liveStats,
                                     std::unique_ptr<ThreadProbe> probe) noexcept {
    if (options_.threshold != Duration::zero()) probe->keepFileOpen();
    const std::lock_guard lock{shards_[shard].mutex};
    shards_[shard].liveStats = std::move(liveStats);
    shards_[shard].probe = std::move(probe);
}

void StallDetector::detachThisThread(unsigned shard) noexcept {
    const std::lock_guard lock{shards_[shard].mutex};
    shards_[shard].probe.reset();
}

void StallDetector::unpark() noexcept {
    const bool wasParked = isParked_.exchange(false);
    if (!wasParked) return;
    const std::lock_guard lock{mutex_};
    changed_.notifyOne();
}

void StallDetector::run() noexcept {
    // A Runtime may outlive a simulated process, and then nobody calls `stop`.
    const auto mustEnd = [this] { return isStopped_ || platform().processIsKilled(); };
    std::unique_lock lock{mutex_};
    for (;;) {
        const Deadline nextSample{saturatingAdd(realNow(), StallTracker::samplePeriod(options_))};
        const Result<void> stopped = changed_.waitUntil(lock, nextSample, mustEnd);
        if (stopped) return;

        lock.unlock();
        for (unsigned number = 0; number < shards_.size(); ++number) sampleAndReport(number);
        const bool mayPark = allShardsSlept();
        lock.lock();
        if (!mayPark) continue;

        isParked_ = true;
        const bool noneWokeMeanwhile = allShardsSlept();
        if (noneWokeMeanwhile) changed_.wait(lock, [&] { return mustEnd() || !isParked_; });
        isParked_ = false;
    }
}

void StallDetector::sampleAndReport(unsigned number) noexcept {
    try {
        const std::optional<Stall> stall = sample(number);
        if (stall) report(*stall);
    } catch (const std::bad_alloc&) {
        countDroppedLogLine();
    }
}

std::optional<Stall> StallDetector::sample(unsigned number) {
    SampledShard& shard = shards_[number];
    const std::lock_guard lock{shard.mutex};
    if (!shard.probe) return std::nullopt;

    const LiveStats& liveStats = *shard.liveStats;
    const std::uint64_t earlierProgress = shard.progress;
    shard.progress = progressOf(liveStats);
    if (shard.progress != earlierProgress || liveStats.runningNow() == nullptr) {
        shard.tracker.sampleProgress();
        return std::nullopt;
    }

    const Duration cpuTime = shard.probe->cpuTime();
    shard.tracker.sampleNoProgress(cpuTime, shard.probe->isBlocked());
    if (!shard.tracker.isReportDue(realNow())) return std::nullopt;

    // If the stall has ended since the sample, the name that is read here belongs to other code.
    std::string culprit = liveStats.describeRunning();
    const std::optional<GroupId> group = liveStats.runningGroup();
    const ActivityId activity = liveStats.runningActivity.load(std::memory_order_acquire);
    if (culprit.empty() || progressOf(liveStats) != shard.progress) return std::nullopt;

    Stall stall = shard.tracker.takeReport(realNow());
    stall.shard = number;
    stall.culprit = std::move(culprit);
    stall.activity = nameOf(activity);
    if (group) stall.group = nameOf(*group);
    if (options_.backtraceSignal != 0) stall.backtrace = shard.probe->backtrace(options_.backtraceSignal);
    return stall;
}

void StallDetector::report(const Stall& stall) const {
    if (options_.onStall) {
        options_.onStall(stall);
    } else {
        logStall(stall);
    }
}

bool StallDetector::allShardsSlept() noexcept {
    bool allSlept = true;
    for (SampledShard& shard : shards_) { // no early exit, since every heartbeat must note this check
        const bool slept = shard.heartbeat.sleptSinceLastCheck() && !shard.tracker.suspectsStall();
        const std::lock_guard lock{shard.mutex};
        const bool hasEnded = shard.liveStats && !shard.probe;
        if (!slept && !hasEnded) allSlept = false;
    }
    return allSlept;
}

} // namespace pinwheel::detail
