#include <pinwheel/core/stats.hpp>

#include <pinwheel/core/detail/activity/activity_sum.hpp>
#include <pinwheel/core/detail/diag/live_stats.hpp>
#include <pinwheel/core/detail/time/cycle_rate.hpp>

#include <algorithm>

namespace pinwheel {
namespace {

/// In the order of `Phase`.
constexpr std::array phaseFields{&ReactorStats::busyCycles, &ReactorStats::spinCycles, &ReactorStats::sleepCycles};

ReactorStats withSums(ReactorStats stats) noexcept {
    stats.idleCycles = stats.spinCycles + stats.sleepCycles;
    stats.totalCycles = stats.busyCycles + stats.idleCycles;
    return stats;
}

double ratio(Cycles part, Cycles whole, double ifEmpty) noexcept {
    return whole == 0 ? ifEmpty : static_cast<double>(part) / static_cast<double>(whole);
}

void subtractDownToZero(std::uint64_t& from, std::uint64_t amount) noexcept { from -= std::min(from, amount); }

} // namespace

double ReactorStats::busyRatio() const noexcept { return ratio(busyCycles, totalCycles, 0); }
double ReactorStats::idleRatio() const noexcept { return ratio(idleCycles, totalCycles, 1); }
double ReactorStats::spinRatio() const noexcept { return ratio(spinCycles, totalCycles, 0); }
double ReactorStats::sleepRatio() const noexcept { return ratio(sleepCycles, totalCycles, 1); }
double ReactorStats::seconds(Cycles cycles) const noexcept { return ratio(cycles, cyclesPerSecond, 0); }

ReactorStats operator-(ReactorStats later, const ReactorStats& earlier) noexcept {
    detail::subtractStatistics(detail::reactorStatistics, later, earlier);
    for (const auto field : phaseFields) subtractDownToZero(later.*field, earlier.*field);
    for (std::size_t bucket = 0; bucket < LoopLatency::bucketCount; ++bucket) {
        subtractDownToZero(later.loopLatency.counts[bucket], earlier.loopLatency.counts[bucket]);
    }
    subtractDownToZero(later.loopLatency.sumCycles, earlier.loopLatency.sumCycles);
    later.fileLatency = later.fileLatency - earlier.fileLatency;
    return withSums(later);
}

ReactorStats operator+(ReactorStats left, const ReactorStats& right) noexcept {
    // Two reactors may count cycles at different rates. The sum has the left one's.
    if (left.cyclesPerSecond == 0) left.cyclesPerSecond = right.cyclesPerSecond;
    const double scale = ratio(left.cyclesPerSecond, right.cyclesPerSecond, 1);
    const auto rescaled = [&](Cycles cycles) {
        return scale == 1 ? cycles : static_cast<Cycles>(static_cast<double>(cycles) * scale);
    };

    detail::addStatistics(detail::reactorStatistics, left, right);
    for (const auto field : phaseFields) left.*field += rescaled(right.*field);
    for (std::size_t bucket = 0; bucket < LoopLatency::bucketCount; ++bucket) {
        left.loopLatency.counts[bucket] += right.loopLatency.counts[bucket];
    }
    left.loopLatency.sumCycles += rescaled(right.loopLatency.sumCycles);
    for (std::size_t state = 0; state < left.fibersHistogram.counts.size(); ++state) {
        left.fibersHistogram.counts[state] += right.fibersHistogram.counts[state];
    }
    left.fileLatency = left.fileLatency + right.fileLatency;
    return withSums(left);
}

ReactorStats detail::LiveStats::snapshot() const { return statsWith(accounting.read(cycleCounter)); }

detail::FullSnapshot detail::LiveStats::fullSnapshot() const {
    const std::span<const GroupId> ids = allGroups();
    std::vector<Cycles> busy(ids.size());
    const std::lock_guard lock{fullSnapshots_};
    const ReactorStats stats = statsWith(accounting.read(cycleCounter, groups, busy));
    FullSnapshot full{.reactor = stats, .groups = {}, .activities = activitiesWith(stats)};
    full.groups.reserve(ids.size());
    for (const GroupId group : ids) {
        full.groups.push_back(groupStatsWith(group, busy[indexOf(group)], full.reactor.totalCycles));
    }
    return full;
}

std::vector<ReactorStats::Activity> detail::LiveStats::activitiesWith(const ReactorStats& stats) const {
    const CycleRate rate{cycleCounter};
    constexpr std::chrono::milliseconds tolerance{10}; // a smaller difference is usual, and is soon made up
    const ActivityId present = runningActivity.load(std::memory_order_acquire);
    const std::span<const Cycles> parts = activities.divide(stats.busyCycles, present, rate.toCycles(tolerance));
    ActivitySum sum;
    for (std::size_t index = 0; index < parts.size(); ++index) {
        if (parts[index] != 0) sum.add(nameOf(static_cast<ActivityId>(index)), rate.toDuration(parts[index]));
    }
    return sum.list(rate.toDuration(stats.totalCycles));
}

SchedulingGroupStats detail::LiveStats::groupSnapshot(GroupId group) const {
    std::vector<Cycles> busy(groupCount()); // the busy time is shared out among all groups at once
    const PhaseTotals totals = accounting.read(cycleCounter, groups, busy);
    return groupStatsWith(group, busy[indexOf(group)], sumOf(totals));
}

SchedulingGroupStats detail::LiveStats::groupStatsWith(GroupId group, Cycles busy, Cycles total) const {
    const CycleRate rate{cycleCounter};
    const GroupAccount* account = groups.find(group);
    return {.name = std::string{nameOf(group)},
            .shares = sharesOf(group),
            .busy = rate.toDuration(busy),
            .total = rate.toDuration(total),
            .delay = account != nullptr ? account->delays.read() : DelayHistogram{}};
}

ReactorStats detail::LiveStats::statsWith(const PhaseTotals& totals) const noexcept {
    ReactorStats stats{.cyclesPerSecond = cycleCounter.perSecond};
    counters.copyTo(stats);
    for (std::size_t phase = 0; phase < totals.size(); ++phase) stats.*phaseFields[phase] = totals[phase];

    // The three counts are read at slightly different moments, so each is held within the one before.
    const std::uint64_t live = liveFibers.get();
    const std::uint64_t awake = std::min(awakeFibers.get(), live);
    const std::uint64_t onCpu = std::min(runningFibers.get(), awake);
    stats.fibersHistogram[FiberState::Running] = onCpu;
    stats.fibersHistogram[FiberState::Runnable] = awake - onCpu;
    stats.fibersHistogram[FiberState::Waiting] = live - awake;
    stats.runQueueLength = awake - onCpu + awakeTasks.get(); // derived, so that a switch need not count it

    std::ranges::transform(turns, stats.loopLatency.counts.begin(), &RelaxedCounter::get);
    stats.loopLatency.sumCycles = turnCycles.get();
    stats.fileLatency = fileLatency.read();
    return withSums(stats);
}

std::string detail::LiveStats::describeRunning() const {
    const std::lock_guard lock{labels};
    const Label* label = running.load(std::memory_order_acquire);
    return label != nullptr ? label->describe() : "";
}

std::optional<detail::GroupId> detail::LiveStats::runningGroup() const {
    const std::lock_guard lock{labels};
    const Label* label = running.load(std::memory_order_acquire);
    const GroupAccount* account = accounting.peek(cycleCounter).group;
    if (label == nullptr || label->kind == WorkKind::Idler || account == nullptr) return std::nullopt;
    return account->group;
}

std::optional<detail::ActivityId> detail::LiveStats::busyWith() const noexcept {
    if (accounting.peek(cycleCounter).phase != Phase::Busy) return std::nullopt;
    return runningActivity.load(std::memory_order_acquire);
}

} // namespace pinwheel
