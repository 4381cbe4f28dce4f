#pragma once

#include "loop/idlers/idler_registry.hpp"
#include "loop/step_timer.hpp"

namespace pinwheel::detail {

/// Calls the idle callbacks, and charges the time of each call as that callback's answer says.
class CallbackRunner : NonCopyable {
public:
    CallbackRunner(IdlerRegistry& idlers, StepTimer& steps) noexcept : idlers_{idlers}, steps_{steps} {}

    /// Calls each callback. A call that says that it was idle is charged to `idlePhase`, and any other as busy. Gives
    /// `Worked` if any was busy.
    Poll run(Duration timeout, Phase idlePhase) noexcept {
        Poll any = Poll::Idle;
        idlers_.callbacks().forEach([&](CallbackEntry& entry) {
            runOne(entry, timeout, idlePhase);
            if (!entry.lastWasIdle) any = Poll::Worked;
        });
        lastRun_ = steps_.stepStart();
        return any;
    }

    /// From the end of the last `run` to the start of the present step.
    [[nodiscard]] Cycles sinceLastRun() const noexcept { return steps_.stepStart() - lastRun_; }

private:
    void runOne(CallbackEntry& entry, Duration timeout, Phase idlePhase) noexcept {
        // Stats can be read in the middle of the call, before there is an answer. So the call is first charged as the
        // last one was, and its answer then corrects that. A sleep in epoll is known to be idle.
        const bool sleepsInEpoll = entry.id == epollIdlerId && idlePhase == Phase::Sleep;
        steps_.charge(entry.lastWasIdle || sleepsInEpoll ? idlePhase : Phase::Busy);

        ActivityMeter& activities = thisScheduler->activities();
        activities.beginPoll(entry.label.activity());
        bool idle = false;
        idlers_.callGuarded(entry, [&] { idle = entry.callback(timeout); });
        entry.lastWasIdle = idle;
        const Phase phase = idle ? idlePhase : Phase::Busy;
        steps_.charge(phase);
        if (phase == Phase::Busy) activities.pollFoundWork();
        steps_.endStep();
        if (phase == Phase::Busy) {
            activities.returnToLoop(steps_.stepStart());
        } else {
            activities.relabel(ActivityId::Loop);
        }
    }

    IdlerRegistry& idlers_;
    StepTimer& steps_;
    Cycles lastRun_ = 0;
};

} // namespace pinwheel::detail
