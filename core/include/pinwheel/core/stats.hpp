#pragma once

#include <pinwheel/core/cycle_counter.hpp>
#include <pinwheel/core/delay_histogram.hpp>
#include <pinwheel/core/detail/diag/statistic.hpp>
#include <pinwheel/core/time.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

namespace pinwheel {

/// What a live fiber is doing.
enum class FiberState : std::uint8_t {
    Running,  ///< On the CPU now.
    Runnable, ///< In the run queue.
    Waiting,  ///< Parked until something wakes it.
};

/// How many fibers are in each state. A plain value.
struct FibersHistogram {
    std::array<std::uint64_t, 3> counts{}; ///< In the order of FiberState.

    /// The count of one state.
    [[nodiscard]] std::uint64_t& operator[](FiberState state) noexcept { return counts[std::to_underlying(state)]; }
    /// The count of one state.
    [[nodiscard]] std::uint64_t operator[](FiberState state) const noexcept {
        return counts[std::to_underlying(state)];
    }
    /// All live fibers.
    [[nodiscard]] std::uint64_t total() const noexcept { return counts[0] + counts[1] + counts[2]; }
};

/// A histogram of the lengths of the loop's turns, leaving out turns that found no work. An event that comes during a
/// turn waits for the turn's end. A plain value.
struct LoopLatency {
    static constexpr std::size_t bucketCount = 12; ///< The size of `counts`.
    /// A bucket counts the turns below its bound, and not below the one before: 1 us, 4 us, 16 us, and so on. The last
    /// bucket has no bound.
    [[nodiscard]] static constexpr Duration bound(std::size_t bucket) noexcept {
        return bucket + 1 < bucketCount ? Duration{Duration::rep{1000} << (2 * bucket)} : Duration::max();
    }

    std::array<std::uint64_t, bucketCount> counts{}; ///< The turns in each bucket.
    Cycles sumCycles = 0;                            ///< The length of all those turns together.
};

/// Where a reactor's time has gone, and what it did in that time.
///
/// Counters never go back. Subtract an earlier reading to get a window, in which gauges keep their later value. Add
/// readings to get the total of several reactors. A plain value: no call waits, and any thread may use it.
///
///     const ReactorStats before = reactor.reactorStats();
///     sleepFor(1s);
///     const double idle = (reactor.reactorStats() - before).idleRatio();
struct ReactorStats {
    /// What one activity has had of a reactor, or of several. `Reactor::activityStats` and Utilization list them.
    struct Activity {
        /// A route, an ActivityScope, a fiber's name, or a part of the runtime such as `epoll`.
        std::string name;
        Duration busy{};  ///< Over all activities, this adds up to the reactor's busy time.
        Duration total{}; ///< The reactor's whole time, busy and idle.

        /// `busy` as a share of `total`, from 0 to 1.
        [[nodiscard]] double busyRatio() const noexcept {
            return total > Duration::zero() ? std::chrono::duration<double>{busy} / total : 0;
        }
    };

    Cycles totalCycles = 0;     ///< Always `busyCycles + idleCycles`. Grows only while the reactor runs.
    Cycles busyCycles = 0;      ///< Running fibers, tasks, timers or an idler's work.
    Cycles idleCycles = 0;      ///< Always `spinCycles + sleepCycles`.
    Cycles spinCycles = 0;      ///< Idle, yet on the CPU.
    Cycles sleepCycles = 0;     ///< Idle, and blocked.
    Cycles cyclesPerSecond = 0; ///< The rate of `Config::cycleCounter`.

    std::uint64_t numContextSwitches = 0; ///< Times that a fiber was given the CPU.
    std::uint64_t numTicks = 0;           ///< Ticks of tasks.
    std::uint64_t numTimersFired = 0;     ///< Sleeps, alarms, timers and deadlines that came due.
    std::uint64_t numSleeps = 0;          ///< Times that the reactor was allowed to block.
    std::uint64_t numWakeups = 0;         ///< Sleeps that ended before their timeout.

    FibersHistogram fibersHistogram{}; ///< A gauge.
    std::uint64_t runQueueLength = 0;  ///< A gauge: runnable fibers, and tasks that are not asleep.
    LoopLatency loopLatency{};         ///< How long the loop's turns took.

    std::uint64_t numFileOperations = 0;  ///< Calls on files and paths. Each range of a `readMany` is one.
    std::uint64_t numCachedFileReads = 0; ///< Those that were reads, and that the page cache served in place.
    std::uint64_t fileBytesRead = 0;      ///< By the reads that succeeded.
    std::uint64_t fileBytesWritten = 0;   ///< By the writes that succeeded.
    /// A gauge: what the ring or the helper threads have been given. A large transfer counts once for each piece.
    std::uint64_t fileOperationsInFlight = 0;
    std::uint64_t fileOperationsQueued = 0; ///< A gauge: calls that wait for their turn at the disk.
    /// How long file calls waited for the ring or a helper thread, with their time in the queue.
    DelayHistogram fileLatency{};

    /// The busy share of `totalCycles`, from 0 to 1. A window of no length is idle and asleep.
    [[nodiscard]] double busyRatio() const noexcept;
    /// The idle share, which is the spinning and the sleeping shares together.
    [[nodiscard]] double idleRatio() const noexcept;
    /// The share that was idle, yet on the CPU.
    [[nodiscard]] double spinRatio() const noexcept;
    /// The share that was idle and blocked.
    [[nodiscard]] double sleepRatio() const noexcept;

    /// Converts one of this record's cycle counts to seconds.
    [[nodiscard]] double seconds(Cycles cycles) const noexcept;
};

/// The window between two readings of one reactor. Never waits; any thread.
[[nodiscard]] ReactorStats operator-(ReactorStats later, const ReactorStats& earlier) noexcept;
/// The total of two reactors, in the cycles of `left`. Never waits; any thread.
[[nodiscard]] ReactorStats operator+(ReactorStats left, const ReactorStats& right) noexcept;

namespace detail {

/// The plain counts of ReactorStats. To add one, put its field at the end of the struct and its row here, and call
/// `countInReactor` where the event happens.
inline constexpr auto reactorStatistics = std::to_array<Statistic<ReactorStats>>({
    {&ReactorStats::numContextSwitches, StatisticKind::Counter, "switches", "context_switches_total",
     "Times that a fiber was given the CPU."},
    {&ReactorStats::numTicks, StatisticKind::Counter, "ticks", "ticks_total", "Ticks of tasks."},
    {&ReactorStats::numTimersFired, StatisticKind::Counter, nullptr, "timers_fired_total", "Timers that fired."},
    {&ReactorStats::numSleeps, StatisticKind::Counter, nullptr, "sleeps_total",
     "Times that the shard was allowed to block."},
    {&ReactorStats::numWakeups, StatisticKind::Counter, "wakeups", "wakeups_total",
     "Sleeps that ended before their timeout."},
    {&ReactorStats::runQueueLength, StatisticKind::Gauge, "runQueue", "run_queue_length",
     "Fibers and tasks that are ready to run."},
    {&ReactorStats::numFileOperations, StatisticKind::Counter, "fileOperations", "file_operations_total",
     "Calls on files and paths."},
    {&ReactorStats::numCachedFileReads, StatisticKind::Counter, "cachedFileReads", "cached_file_reads_total",
     "Reads that the page cache served with no wait."},
    {&ReactorStats::fileBytesRead, StatisticKind::Counter, "fileBytesRead", "file_read_bytes_total",
     "Bytes read from files."},
    {&ReactorStats::fileBytesWritten, StatisticKind::Counter, "fileBytesWritten", "file_written_bytes_total",
     "Bytes written to files."},
    {&ReactorStats::fileOperationsInFlight, StatisticKind::Gauge, "fileOperationsInFlight", "file_operations_in_flight",
     "File operations that the ring or the helper threads have been given."},
    {&ReactorStats::fileOperationsQueued, StatisticKind::Gauge, "fileOperationsQueued", "file_operations_queued",
     "File calls that wait for their turn at the disk."},
});

} // namespace detail
} // namespace pinwheel
