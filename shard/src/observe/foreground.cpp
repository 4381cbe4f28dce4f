#include "observe/foreground.hpp"

#include <algorithm>

namespace pinwheel::detail {

unsigned Foreground::shares() const noexcept {
    unsigned most = 0;
    for (const GroupId group : allGroups()) {
        if (has(group)) most = std::max(most, sharesOf(group));
    }
    return most;
}

LoadReading Foreground::read(const LiveStats& shard) const noexcept {
    const CycleRate rate{shard.cycleCounter};
    const TimeAccounting::Reading time = shard.accounting.peek(shard.cycleCounter);
    LoadReading reading{.total = rate.toDuration(sumOf(time.totals)),
                        .foreground = rate.toDuration(time.totals[std::to_underlying(Phase::Busy)]),
                        .busyNow = time.phase == Phase::Busy,
                        .liveFibers = shard.liveFibers.get()};
    const unsigned foregroundShares = groupCount() == 1 ? 0 : shares();
    if (foregroundShares == 0) return reading;

    for (const GroupId group : allGroups()) {
        const GroupAccount* account = shard.groups.find(group);
        if (account == nullptr || has(group)) continue;
        const bool isRunning = account == time.group;
        const Duration busy = rate.toDuration(isRunning ? time.busyOfGroup : account->busyCycles.get());
        const unsigned itsShares = sharesOf(group);
        reading.foreground -= busy;
        reading.background += busy;
        reading.backgroundKept += busy / (itsShares + foregroundShares) * itsShares;
        if (isRunning) reading.busyNow = false;
    }
    return reading;
}

double loadBetween(const LoadReading& earlier, const LoadReading& later, double steal) noexcept {
    using Seconds = std::chrono::duration<double>;
    const Seconds window = std::max(later.total - earlier.total, Duration{1});
    const Seconds foreground = later.foreground - earlier.foreground;
    const Seconds background = later.background - earlier.background;
    double load = foreground / window + steal;
    if (background > Seconds::zero()) {
        // A change of shares rewrites `backgroundKept` from the start, and so can spoil one window.
        const double entitlement = std::clamp((later.backgroundKept - earlier.backgroundKept) / background, 0.0, 1.0);
        load += std::min(background / window, entitlement);
    }
    return std::clamp(load, 0.0, 1.0);
}

} // namespace pinwheel::detail
