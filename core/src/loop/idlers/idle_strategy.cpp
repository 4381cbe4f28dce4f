#include "loop/idlers/idle_strategy.hpp"

#include "loop/reactor_state.hpp"

#include <algorithm>

namespace pinwheel::detail {

IdleStrategy::IdleStrategy(ReactorState& reactor) noexcept
    : reactor_{reactor}, spinPolicy_{reactor.steps.toCycles(reactor.config.spinBeforeSleep)},
      epollIntervalWhileSpinning_{reactor.steps.toCycles(std::chrono::microseconds{4})},
      spinsForTimers_{reactor.config.spinBeforeSleep > defaultSpinBeforeSleep} {}

void IdleStrategy::workFound(WorkFound work) noexcept {
    isWithinSpinStep_ = false;
    spinPolicy_.workFound(reactor_.steps.stepStart(), work);
}

void IdleStrategy::spinOrSleep() noexcept {
    isWithinSpinStep_ = false;
    if (reactor_.veto.isRaised()) {
        reactor_.veto.clear();
    } else if (reactor_.timers.maySkipToNearest()) {
        skipToNearestTimer();
    } else if (reactor_.idlers.callbacks().size() > 1) {
        busyWaitOnce();
    } else if (!reactor_.epollIdler) {
        sleepUntilNearestTimer();
    } else {
        spinPolicy_.noWorkFound(reactor_.steps.stepStart());
        if (shouldSpin()) {
            spinOnce();
        } else {
            sleepUntilNearestTimer();
        }
    }
}

void IdleStrategy::skipToNearestTimer() noexcept {
    reactor_.callbacks.run(Duration::zero(), Phase::Spin); // input that is ready now comes before any later time
    const bool foundWork = reactor_.veto.isRaised() || reactor_.scheduler.hasRunnable();
    reactor_.veto.clear();

    TimerWheel& wheel = reactor_.timers.wheel();
    if (foundWork || wheel.empty()) return;
    ManualClock& clock = *reactor_.timers.manualClock();
    clock.advance(wheel.nearest() - clock.now());
}

/// Two callbacks cannot both block, so none may.
void IdleStrategy::busyWaitOnce() noexcept {
    const Cycles start = reactor_.steps.stepStart();
    const Poll polled = reactor_.callbacks.run(Duration::zero(), Phase::Spin);
    if (polled == Poll::Worked) reactor_.steps.countTurn(start);
}

/// A disk or a timer can end each gap just soon enough for a spin to pay off, and then the reactor would never sleep.
bool IdleStrategy::shouldSpin() noexcept {
    if (!spinPolicy_.isSpinning() || reactor_.files.waitsForRing()) return false;
    if (!spinPolicy_.expectsTimer() || spinsForTimers_) return true;
    constexpr std::chrono::microseconds costOfSleep{10};
    return reactor_.timers.wheel().nearest() <= saturatingAdd(reactor_.timers.now(), costOfSleep);
}

void IdleStrategy::spinOnce() noexcept {
    reactor_.steps.charge(Phase::Spin);

    // Reading the counter takes longer than the rest of an empty turn, and a message that comes meanwhile must wait.
    // So several spins make one step.
    constexpr unsigned spinsPerStep = 8;
    ++spins_;
    isWithinSpinStep_ = spins_ % spinsPerStep != 0;
    if (isWithinSpinStep_) return;
    reactor_.steps.endStep();
    // A message must also wait for a call of epoll, so none is made that could find nothing.
    const bool epollIsDue = reactor_.callbacks.sinceLastRun() >= epollIntervalWhileSpinning_;
    if (epollIsDue && reactor_.idlers.callbacksCanFindInput()) reactor_.callbacks.run(Duration::zero(), Phase::Spin);
}

void IdleStrategy::sleepUntilNearestTimer() noexcept {
    Timers& timers = reactor_.timers;
    const Clock::time_point until = timers.wheel().nearest();
    const bool forEver = until == Clock::time_point::max();
    const Duration timeout = forEver ? Duration::max() : std::max(until - timers.now(), Duration::zero());
    if (timeout == Duration::zero()) {
        reactor_.callbacks.run(timeout, Phase::Spin);
        return;
    }

    countInReactor<&ReactorStats::numSleeps>();
    reactor_.scheduler.activities().settle(reactor_.steps.stepStart());
    if (reactor_.idlers.callbacks().size() == 0) {
        sleepWithoutIdler(timeout);
    } else {
        const Poll polled = reactor_.callbacks.run(timeout, Phase::Sleep);
        if (polled == Poll::Worked) return;
    }
    reactor_.scheduler.activities().settle(reactor_.steps.stepStart());
    if (forEver || timers.now() < until) countInReactor<&ReactorStats::numWakeups>();
    reactor_.steps.charge(Phase::Busy); // a guess, which an empty turn corrects
}

void IdleStrategy::sleepWithoutIdler(Duration timeout) noexcept {
    if (timeout == Duration::max()) {
        misuse("the reactor", "would sleep for ever: it has no idler, no timer and nothing to run");
    }
    reactor_.steps.charge(Phase::Sleep);
    platform().sleep(timeout);
    reactor_.steps.endStep();
}

} // namespace pinwheel::detail
