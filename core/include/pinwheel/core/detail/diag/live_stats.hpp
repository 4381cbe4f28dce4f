#pragma once

#include <pinwheel/core/detail/activity/activity_ledger.hpp>
#include <pinwheel/core/detail/diag/group_account.hpp>
#include <pinwheel/core/detail/diag/label.hpp>
#include <pinwheel/core/detail/diag/statistic.hpp>
#include <pinwheel/core/detail/diag/time_accounting.hpp>
#include <pinwheel/core/stats.hpp>

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

namespace pinwheel::detail {

/// A reactor's figures, its groups' and its activities', of one moment.
struct FullSnapshot {
    ReactorStats reactor;
    std::vector<SchedulingGroupStats> groups;       ///< Every group of the process, by its number.
    std::vector<ReactorStats::Activity> activities; ///< Those that have had time, the busiest first.
};

/// All that other threads may read of a reactor, which they do without waking it. Only the reactor's thread writes.
/// A reader shares ownership, so it can outlive the reactor.
///
/// What a switch writes comes first, and fills one cache line.
struct alignas(64) LiveStats {
    explicit LiveStats(CycleCounter counter) noexcept : cycleCounter{counter} {}

    /// The figures as of now. Any thread.
    [[nodiscard]] ReactorStats snapshot() const;
    [[nodiscard]] FullSnapshot fullSnapshot() const;
    [[nodiscard]] SchedulingGroupStats groupSnapshot(GroupId group) const;
    /// What has the CPU, as `Label::describe` puts it; empty for the reactor's own code. Any thread.
    [[nodiscard]] std::string describeRunning() const;
    /// The group that has the CPU; none for an idler, or the reactor's own code. Any thread.
    [[nodiscard]] std::optional<GroupId> runningGroup() const;

    /// The activity that has the CPU; none while the reactor is idle. Any thread.
    [[nodiscard]] std::optional<ActivityId> busyWith() const noexcept;

    /// Says what has the CPU from now on: null for the reactor's own code.
    void setRunning(const Label* label) noexcept { running.store(label, std::memory_order_release); }
    /// Any thread may compare the result, but only the reactor's may follow it.
    [[nodiscard]] const Label* runningNow() const noexcept { return running.load(std::memory_order_relaxed); }
    void setRunningActivity(ActivityId activity) noexcept {
        runningActivity.store(activity, std::memory_order_release);
    }

    /// Released by `setRunning`, and acquired by `describeRunning`.
    std::atomic<const Label*> running = nullptr;
    /// Released after the booking of the interval before, and acquired before the bookings are read.
    std::atomic<ActivityId> runningActivity = ActivityId::Loop;
    RelaxedCounter liveFibers;
    RelaxedCounter awakeFibers;   ///< Running or runnable.
    RelaxedCounter runningFibers; ///< 1 while a fiber, and not the loop, has the CPU.
    RelaxedCounter awakeTasks;
    RelaxedCounter
        guardedRuns; ///< Calls of users' code on the loop. With the switches, they show that it is not stuck.
    Counters<reactorStatistics> counters;

    RelaxedCounter turnCycles;
    std::array<RelaxedCounter, LoopLatency::bucketCount> turns;
    LiveHistogram fileLatency;

    const CycleCounter cycleCounter;
    TimeAccounting accounting;
    GroupAccounts groups;
    ActivityLedger activities;

    /// Another thread holds it to follow `running`, and the reactor holds it to change or free a label.
    mutable std::mutex labels;

private:
    [[nodiscard]] ReactorStats statsWith(const PhaseTotals& totals) const noexcept;
    [[nodiscard]] SchedulingGroupStats groupStatsWith(GroupId group, Cycles busy, Cycles total) const;
    [[nodiscard]] std::vector<ReactorStats::Activity> activitiesWith(const ReactorStats& stats) const;

    /// Keeps full snapshots in the order in which they have read the busy time.
    mutable std::mutex fullSnapshots_;
};

} // namespace pinwheel::detail
