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
    void workFound() noexcept;

private:
    void skipToNearestTimer() noexcept;
    void busyWaitOnce() noexcept;
    void spinOnce() noexcept;
    void sleepUntilNearestTimer() noexcept;
    void sleepWithoutIdler(Duration timeout) noexcept;

    ReactorState& reactor_;
    SpinPolicy spinPolicy_;
    const Cycles epollIntervalWhileSpinning_;
    unsigned spins_ = 0;
};

} // namespace pinwheel::detail
