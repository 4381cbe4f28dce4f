#pragma once

#include <pinwheel/core/time.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

namespace pinwheel {

/// A histogram of how long work was ready before it ran. A plain value: no call waits, and any thread may use it.
///
/// The reactor cannot tell when a timer, a message or input became ready, so that wait counts from when the reactor
/// last looked for such things. A message or an alarm that runs as soon as it is found is not counted.
///
/// Timing each wait would cost more than a switch does. So where more than about 50,000 pieces of work a second are
/// queued, only some are timed, and each counts for those that were skipped before it.
struct RunQueueDelay {
    static constexpr std::size_t bucketCount = 24; ///< The size of `counts`.
    /// A bucket counts the waits below its bound, and not below the one before: 1 us, 2 us, 4 us, and so on. The last
    /// bucket has no bound.
    [[nodiscard]] static constexpr Duration bound(std::size_t bucket) noexcept {
        return bucket + 1 < bucketCount ? Duration{Duration::rep{1000} << bucket} : Duration::max();
    }

    std::array<std::uint64_t, bucketCount> counts{}; ///< The waits in each bucket.
    std::uint64_t sumNanoseconds = 0;                ///< The length of all those waits together. It wraps at 2^64.

    /// How many waits there were.
    [[nodiscard]] std::uint64_t count() const noexcept;

    /// The delay that this share of the waits, from 0 to 1, stayed within: 0.99 gives the p99. It is interpolated
    /// within a bucket, and is zero if there were no waits.
    [[nodiscard]] Duration quantile(double share) const noexcept;
};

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
    Duration total{};      ///< The reactor's whole time, busy and idle.
    RunQueueDelay delay{}; ///< How long the group's work waited for its turn.

    /// `busy` as a share of `total`, from 0 to 1.
    [[nodiscard]] double busyRatio() const noexcept;
};

/// The window between two readings of one group. Never waits; any thread.
[[nodiscard]] SchedulingGroupStats operator-(SchedulingGroupStats later, const SchedulingGroupStats& earlier) noexcept;
/// One group's total over two reactors. Never waits; any thread.
[[nodiscard]] SchedulingGroupStats operator+(SchedulingGroupStats left, const SchedulingGroupStats& right) noexcept;

} // namespace pinwheel
