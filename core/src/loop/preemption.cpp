#include "loop/preemption.hpp"

namespace pinwheel::detail {

bool Preemption::isDue() noexcept {
    const Cycles time = steps_.read();
    if (turnIsOverdueAt(time)) return true;
    if (groupCount() == 1) return false;
    if (groups_.rivalHasWoken()) return true;

    if (time - lastLook_ < lookInterval_) return false;
    if (messageHasCome() || timerIsDue()) return true;
    lastLook_ = time;
    return false;
}

/// Whose timer it is shows only when it fires, so any counts.
bool Preemption::timerIsDue() noexcept {
    TimerWheel& wheel = timers_.wheel();
    return wheel.hasCollected() || (!wheel.empty() && wheel.nearest() <= timers_.now());
}

bool Preemption::messageHasCome() noexcept {
    return idlers_.anyQueueIdler([](const QueueIdler& idler) { return idler.mayHaveWorkOutside(thisGroup); });
}

} // namespace pinwheel::detail
