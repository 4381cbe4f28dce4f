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

    /// As LoopWork's.
    [[nodiscard]] bool beginOrDefer(LoopWork& work) noexcept;
    void defer(GroupQueue& queue, LoopWork& work) noexcept;

    /// Runs the deferred work of the group that has been entered, for one slice, and ends the step.
    void runSlice() noexcept;
    /// Gives each group that has deferred work a slice, whether or not it is owed one.
    void runOutOfTurn() noexcept;

    /// As QueueIdler's.
    void recordBacklog() noexcept { backlogEnd_ = lastNumber_; }
    [[nodiscard]] bool backlogRemains() const noexcept;

private:
    [[nodiscard]] bool beginOrDeferAmongRivals(LoopWork& work) noexcept;

    GroupQueues& groups_;
    StepTimer& steps_;
    const StopPolicy& stopPolicy_;
    std::uint64_t lastNumber_ = 0;
    std::uint64_t backlogEnd_ = 0; ///< The number of the last work of the recorded backlog.
};

} // namespace pinwheel::detail
