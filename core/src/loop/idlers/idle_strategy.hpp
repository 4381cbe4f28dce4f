#pragma once

#include "loop/idlers/callback_runner.hpp"
#include "loop/idlers/spin_policy.hpp"

namespace pinwheel::detail {

struct ReactorState;

/// What a reactor does after a turn that found no work: it skips a ManualClock ahead, busy-waits, spins or sleeps.
class IdleStrategy : NonCopyable {
public:
    explicit IdleStrategy(ReactorState& reactor) noexcept;

    /// Returns when another turn is worth taking, which while spinning is at once.
    void spinOrSleep() noexcept;

    /// After a turn that found work.
    void workFound(WorkFound work) noexcept;

    /// Whether this turn follows another within one step of a spin, so that next to no time has passed.
    [[nodiscard]] bool isWithinSpinStep() const noexcept { return isWithinSpinStep_; }

private:
    void skipToNearestTimer() noexcept;
    void busyWaitOnce() noexcept;
    [[nodiscard]] bool shouldSpin() noexcept;
    void spinOnce() noexcept;
    void sleepUntilNearestTimer() noexcept;
    void sleepWithoutIdler(Duration timeout) noexcept;

    ReactorState& reactor_;
    SpinPolicy spinPolicy_;
    const Cycles epollIntervalWhileSpinning_;
    const bool spinsForTimers_; ///< Whoever raises the limit wants timers on the dot more than an idle CPU.
    unsigned spins_ = 0;
    bool isWithinSpinStep_ = false;
};

} // namespace pinwheel::detail
