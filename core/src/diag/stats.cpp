#include <pinwheel/core/stats.hpp>

#include <pinwheel/core/detail/diag/live_stats.hpp>

#include <algorithm>

namespace pinwheel {
namespace {

constexpr std::array phaseFields{&ReactorStats::busyCycles, &ReactorStats::spinCycles, &ReactorStats::sleepCycles};
constexpr std::array countFields{&ReactorStats::numContextSwitches, &ReactorStats::numTicks,
                                 &ReactorStats::numTimersFired, &ReactorStats::numSleeps, &ReactorStats::numWakeups};

ReactorStats withSums(ReactorStats stats) noexcept {
    stats.idleCycles = stats.spinCycles + stats.sleepCycles;
    stats.totalCycles = stats.busyCycles + stats.idleCycles;
    return stats;
}

double ratio(Cycles part, Cycles whole, double ifEmpty) noexcept {
    return whole == 0 ? ifEmpty : static_cast<double>(part) / static_cast<double>(whole);
}

void subtract(std::uint64_t& from, std::uint64_t amount) noexcept { from -= std::min(from, amount); }

} // namespace

double ReactorStats::busyRatio() const noexcept { return ratio(busyCycles, totalCycles, 0); }
double ReactorStats::idleRatio() const noexcept { return ratio(idleCycles, totalCycles, 1); }
double ReactorStats::spinRatio() const noexcept { return ratio(spinCycles, totalCycles, 0); }
double ReactorStats::sleepRatio() const noexcept { return ratio(sleepCycles, totalCycles, 1); }
double ReactorStats::seconds(Cycles cycles) const noexcept { return ratio(cycles, cyclesPerSecond, 0); }

ReactorStats operator-(ReactorStats later, const ReactorStats& earlier) noexcept {
    for (const auto field : phaseFields) subtract(later.*field, earlier.*field);
    for (const auto field : countFields) subtract(later.*field, earlier.*field);
    for (std::size_t i = 0; i < LoopLatency::bucketCount; ++i)
        subtract(later.loopLatency.counts[i], earlier.loopLatency.counts[i]);
    subtract(later.loopLatency.sumCycles, earlier.loopLatency.sumCycles);
    return withSums(later);
}

ReactorStats operator+(ReactorStats left, const ReactorStats& right) noexcept {
    if (left.cyclesPerSecond == 0) left.cyclesPerSecond = right.cyclesPerSecond;
    const double scale = ratio(left.cyclesPerSecond, right.cyclesPerSecond, 1);
    const auto rescaled = [&](Cycles cycles) {
        return scale == 1 ? cycles : static_cast<Cycles>(static_cast<double>(cycles) * scale);
    };
    for (const auto field : phaseFields) left.*field += rescaled(right.*field);
    for (std::size_t i = 0; i < LoopLatency::bucketCount; ++i)
        left.loopLatency.counts[i] += right.loopLatency.counts[i];
    left.loopLatency.sumCycles += rescaled(right.loopLatency.sumCycles);
    left.runQueueLength += right.runQueueLength;
    for (const auto field : countFields) left.*field += right.*field;
    for (std::size_t state = 0; state < left.fibersHistogram.counts.size(); ++state) {
        left.fibersHistogram.counts[state] += right.fibersHistogram.counts[state];
    }
    return withSums(left);
}

ReactorStats detail::LiveStats::stats() const {
    ReactorStats stats{.cyclesPerSecond = counter.perSecond,
                       .numContextSwitches = switches.get(),
                       .numTicks = ticks.get(),
                       .numTimersFired = timersFired.get(),
                       .numSleeps = sleeps.get(),
                       .numWakeups = wakeups.get()};
    const PhaseTotals totals = accounting.read(counter);
    for (std::size_t phase = 0; phase < totals.size(); ++phase) stats.*phaseFields[phase] = totals[phase];

    // The three are read at slightly different moments, so each is held within the one before.
    const std::uint64_t live = liveFibers.get();
    const std::uint64_t awake = std::min(awakeFibers.get(), live);
    const std::uint64_t onCpu = std::min(inFiber.get(), awake);
    stats.fibersHistogram[FiberState::Running] = onCpu;
    stats.fibersHistogram[FiberState::Runnable] = awake - onCpu;
    stats.fibersHistogram[FiberState::Waiting] = live - awake;
    stats.runQueueLength = awake - onCpu + awakeTasks.get();
    std::ranges::transform(turns, stats.loopLatency.counts.begin(), &RelaxedCounter::get);
    stats.loopLatency.sumCycles = turnCycles.get();
    return withSums(stats);
}

std::string detail::LiveStats::describeRunning() const {
    const std::lock_guard lock{labels};
    const Label* label = running.load(std::memory_order_acquire);
    return label != nullptr ? label->describe() : "";
}

} // namespace pinwheel
