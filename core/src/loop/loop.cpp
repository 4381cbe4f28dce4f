#include "loop/loop.hpp"

#include "loop/reactor_state.hpp"

#include <pinwheel/core/detail/platform/threads.hpp>

#include <algorithm>

namespace pinwheel::detail {
namespace {

/// By default the kernel lets each sleep run 50 us over. While this lives, the calling thread's sleeps end on time.
class PreciseSleeps : NonCopyable {
public:
    PreciseSleeps() noexcept : previousSlack_{platform().exchangeTimerSlack(Duration{1})} {}
    ~PreciseSleeps() { platform().exchangeTimerSlack(previousSlack_); }

private:
    Duration previousSlack_;
};

/// Charges the time for which it lives to the reactor. Between two runs, no time is counted.
class CountedTime : NonCopyable {
public:
    explicit CountedTime(StepTimer& steps) noexcept : steps_{steps} { changeTo(Phase::Busy); }
    ~CountedTime() { changeTo(Phase::Off); }

private:
    void changeTo(Phase phase) noexcept {
        steps_.endStep();
        steps_.charge(phase);
    }

    StepTimer& steps_;
};

/// Sizes a batch to fill one slice, so that slow fibers come back to the loop sooner than quick ones.
int nextBatchSize(int lastSize, int runs, Cycles took, Cycles slice) noexcept {
    constexpr int maxSize = 64;
    if (took <= slice) return std::min(lastSize * 2, maxSize);
    const Cycles runsPerSlice = static_cast<Cycles>(runs) * slice / took;
    return std::max(static_cast<int>(runsPerSlice), 1);
}

} // namespace

void Loop::run() noexcept {
    const PreciseSleeps preciseSleeps;
    const CountedTime countedTime{reactor_.steps};
    const ThisGroupGuard callersGroup{GroupId::Main};
    detectExitOnThisThread();
    running_ = true;
    reactor_.stopPolicy.beginRun();

    runStart_ = reactor_.steps.stepStart();
    while (!hasStopped()) {
        const Poll found = turn();
        if (found == Poll::Idle) idle_.spinOrSleep();
    }

    reactor_.scheduler.activities().settle(reactor_.steps.stepStart());
    reactor_.fiberPool.stacks().evictSurplus(); // no timer fires between two runs
    reactor_.stopPolicy.endRun();
    reactor_.scheduler.groups().endRun();
    running_ = false;
}

void Loop::requestStop() noexcept {
    if (reactor_.stopPolicy.stopping()) return;
    reactor_.veto.raise();
    reactor_.scheduler.groups().beginStop();
    reactor_.stopPolicy.beginStop();
}

[[gnu::always_inline]] inline bool Loop::hasStopped() noexcept {
    StopPolicy& policy = reactor_.stopPolicy;
    if (!policy.stopping()) [[likely]]
        return false;
    policy.advanceStop();
    return policy.stopIsComplete();
}

[[gnu::always_inline]] inline Poll Loop::turn() noexcept {
    const Cycles start = reactor_.steps.stepStart();
    bool worked = pollWaitables();
    worked |= releaseDeadlines();
    // Reading the clock takes as long as an empty turn does.
    const bool timerMayBeDue = reactor_.timers.wheel().hasPending() && !idle_.isWithinSpinStep();
    const bool firedTimers = timerMayBeDue && fireTimers();
    worked |= firedTimers;
    reactor_.scheduler.groups().backdateWaitsBy(0);
    worked |= runOwedGroup();
    if (!worked) return Poll::Idle;

    // A busy reactor never sleeps, so this is its only chance to ask epoll and the other callbacks.
    idle_.workFound(firedTimers ? WorkFound::Timers : WorkFound::Other);
    if (reactor_.preemption.callbacksAreDue(reactor_.callbacks.sinceLastRun())) runCallbacks();
    reactor_.steps.countTurn(start);

    // What the next turn finds may have been ready since this one looked.
    const Cycles lastLook = std::max(start, reactor_.preemption.lastLook());
    reactor_.scheduler.groups().backdateWaitsBy(reactor_.steps.stepStart() - lastLook);
    return Poll::Worked;
}

bool Loop::pollWaitables() noexcept {
    const Poll polled = reactor_.idlers.pollWaitables();
    if (polled == Poll::Idle) return false;
    reactor_.steps.chargeToLoopIfUnclaimed();
    endBusyStep();
    return true;
}

[[gnu::always_inline]] inline bool Loop::releaseDeadlines() noexcept {
    if (!reactor_.deadlines.holdsAny()) [[likely]]
        return false;
    reactor_.deadlines.release();
    return true;
}

bool Loop::fireTimers() noexcept {
    TimerWheel& wheel = reactor_.timers.wheel();
    if (!wheel.hasCollected()) {
        wheel.collectDue(reactor_.timers.now());
        if (!wheel.hasCollected()) return false;
        reactor_.deadlines.timeHasPassed();
    }

    constexpr unsigned timersPerTimeCheck = 8;
    reactor_.steps.chargeToLoop();
    reactor_.scheduler.activities().changeTo(ActivityId::Timers);
    do {
        const unsigned fired = wheel.fireCollected(timersPerTimeCheck);
        countInReactor<&ReactorStats::numTimersFired>(fired);
    } while (wheel.hasCollected() && !reactor_.preemption.turnIsOverdue());
    endBusyStep();
    return true;
}

[[gnu::always_inline]] inline bool Loop::runOwedGroup() noexcept {
    GroupQueues& groups = reactor_.scheduler.groups();
    if (!groups.hasWork()) return false;
    GroupQueue& queue = groups.beginTurn();
    if (!queue.deferred.empty()) [[unlikely]] {
        reactor_.deferred.runSlice();
        returnToLoop();
        if (groups.activeRunnables().empty()) return true;
        groups.enter(queue); // the batch is a step of its own
    }
    runBatch(queue);
    return true;
}

[[gnu::always_inline]] inline void Loop::runBatch(GroupQueue& queue) noexcept {
    const int runs = reactor_.scheduler.runBatch(queue.batchSize);
    const Cycles took = reactor_.steps.endStep();
    returnToLoop();
    queue.batchSize = nextBatchSize(queue.batchSize, runs, took, reactor_.steps.slice());
}

void Loop::runCallbacks() noexcept {
    const Cycles sinceRunBegan = reactor_.steps.stepStart() - runStart_;
    GroupQueues& groups = reactor_.scheduler.groups();
    groups.backdateWaitsBy(std::min(reactor_.callbacks.sinceLastRun(), sinceRunBegan));
    reactor_.callbacks.run(Duration::zero(), Phase::Busy);
}

/// If a batch follows, it is busy time too and ends the step itself, which saves a reading of the counter.
void Loop::endBusyStep() noexcept {
    if (reactor_.scheduler.hasRunnable()) return;
    reactor_.steps.endStep();
    returnToLoop();
}

/// The work of the step that has just ended leaves its activity running, until this.
[[gnu::always_inline]] inline void Loop::returnToLoop() noexcept {
    reactor_.scheduler.activities().returnToLoop(reactor_.steps.stepStart());
}

} // namespace pinwheel::detail
