#pragma once

#include "loop/step_timer.hpp"

#include <pinwheel/core/detail/sched/group_queues.hpp>
#include <pinwheel/core/detail/sched/stop_policy.hpp>

namespace pinwheel::detail {

/// Decides whether LoopWork runs at once, and runs what it has deferred. On the loop only.
class DeferredWork : NonCopyable {
public:
    DeferredWork(GroupQueues& groups, StepTimer& steps, const StopPolicy& stopPolicy) noexcept
        : groups_{groups}, steps_{steps}, stopPolicy_{stopPolicy} {}

    // As LoopWork's.
    [[nodiscard]] bool beginOrDefer(LoopWork& work) noexcept;
    [[nodiscard]] bool tryDefer(LoopWork& work) noexcept;
    void defer(GroupQueue& queue, LoopWork& work) noexcept;

    /// Runs the deferred work of the group that has been entered, for one slice, and ends the step.
    void runSlice() noexcept;
    /// Runs all that is deferred now, whosever turn it is. Work that defers itself again runs only once.
    void runAll() noexcept;

    // As QueueIdler's.
    void recordBacklog(GroupId group) noexcept;
    [[nodiscard]] bool backlogRemains(GroupId group) const noexcept;
    [[nodiscard]] bool hasWorkOutside(GroupId group) const noexcept;

private:
    [[nodiscard]] static bool hasWorkUpTo(const GroupQueue& queue, std::uint64_t number) noexcept;
    void runFirst(GroupQueue& queue) noexcept;
    /// Runs what the queue has now, however long that takes.
    void runAllOf(GroupQueue& queue) noexcept;

    GroupQueues& groups_;
    StepTimer& steps_;
    const StopPolicy& stopPolicy_;
    std::uint64_t lastNumber_ = 0;
};

} // namespace pinwheel::detail
