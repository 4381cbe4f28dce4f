#pragma once

#include <pinwheel/core/delay_histogram.hpp>
#include <pinwheel/core/time.hpp>

#include <string>

namespace pinwheel {

/// What one scheduling group has had of a reactor, or of several.
///
/// Counters never go back. Subtract an earlier reading to get a window. A plain value: no call waits, and any thread
/// may use it.
///
///     const SchedulingGroupStats before = reactor.groupStats(requests);
///     sleepFor(1s);
///     const Duration p99 = (reactor.groupStats(requests) - before).delay.quantile(0.99);
struct SchedulingGroupStats {
    std::string name;    ///< The group's name.
    unsigned shares = 0; ///< A gauge: the group's shares.

    /// Running the group's fibers, tasks, alarms, posts and calls. The loop's own work and the idlers' is in no group.
    Duration busy{};
    Duration total{}; ///< The reactor's whole time, busy and idle.

    /// How long the group's work was ready before it ran.
    ///
    /// The reactor cannot tell when a timer, a message or input became ready, so that wait counts from when the reactor
    /// last looked for such things. A message or an alarm that runs as soon as it is found is not counted.
    ///
    /// Timing each wait would cost more than a switch does. So where more than about 50,000 pieces of work a second are
    /// queued, only some are timed, and each counts for those that were skipped before it.
    DelayHistogram delay{};

    /// `busy` as a share of `total`, from 0 to 1.
    [[nodiscard]] double busyRatio() const noexcept;
};

/// The window between two readings of one group. Never waits; any thread.
[[nodiscard]] SchedulingGroupStats operator-(SchedulingGroupStats later, const SchedulingGroupStats& earlier) noexcept;
/// One group's total over two reactors. Never waits; any thread.
[[nodiscard]] SchedulingGroupStats operator+(SchedulingGroupStats left, const SchedulingGroupStats& right) noexcept;

} // namespace pinwheel
