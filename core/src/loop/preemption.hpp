#pragma once

#include "loop/idlers/idler_registry.hpp"
#include "loop/step_timer.hpp"

#include <pinwheel/core/detail/sched/group_queues.hpp>
#include <pinwheel/core/detail/time/timers.hpp>

namespace pinwheel::detail {

/// Says when running code should give the CPU back to the loop. Nothing can take it by force, so the code has to ask.
///
/// A group that is alone keeps the loop waiting for up to `Config::idlerInterval`. A group that has rivals gets a far
/// shorter turn, even if they are all asleep, because only the loop can ask epoll whether one of them has input. Timers
/// and messages can be seen without a system call, so `maybeYield` also looks for those in the middle of a turn.
class Preemption : NonCopyable {
public:
    Preemption(StepTimer& steps, const GroupQueues& groups, Timers& timers, IdlerRegistry& idlers) noexcept
        : steps_{steps}, groups_{groups}, timers_{timers}, idlers_{idlers},
          lookInterval_{steps.toCycles(std::chrono::microseconds{2})} {}

    /// Whether another group has anything on this reactor that input could give work to.
    [[nodiscard]] bool hasRivals() const noexcept {
        if (groups_.activeHasRivals()) return true;
        return groupCount() > 1 && idlers_.hasUserIdlerOutside(groups_.active().group());
    }

    /// Whether a busy loop must call the idle callbacks, this long after it last did.
    [[nodiscard]] bool callbacksAreDue(Cycles sinceLastRun) const noexcept {
        if (sinceLastRun < steps_.sharedTurn()) return false;
        const bool rivalMayHaveInput = hasRivals() && idlers_.callbacksCanFindInput();
        return rivalMayHaveInput || sinceLastRun >= steps_.idlerInterval();
    }

    /// Reads the counter.
    [[nodiscard]] bool turnIsOverdue() const noexcept { return turnIsOverdueAt(steps_.read()); }
    [[nodiscard]] bool turnIsOverdueAt(Cycles time) const noexcept { return isTooLong(time - steps_.stepStart()); }

    /// Whether the turn is overdue, or there may be work for a group that is owed time. Reads the counter.
    [[nodiscard]] bool isDue() noexcept;

    /// When `isDue` last looked for timers and messages, and found none.
    [[nodiscard]] Cycles lastLook() const noexcept { return lastLook_; }

private:
    /// Whether the active group may not keep the loop waiting for that long.
    [[nodiscard]] bool isTooLong(Cycles turn) const noexcept {
        if (turn < steps_.sharedTurn()) return false;
        return turn >= steps_.idlerInterval() || hasRivals();
    }

    [[nodiscard]] bool timerIsDue() noexcept;
    [[nodiscard]] bool messageHasCome() noexcept;

    StepTimer& steps_;
    const GroupQueues& groups_;
    Timers& timers_;
    IdlerRegistry& idlers_;
    const Cycles lookInterval_;
    Cycles lastLook_ = 0;
};

} // namespace pinwheel::detail
