#include "loop/idlers/epoll_idler.hpp"

#include <pinwheel/core/detail/time/timers.hpp>

namespace pinwheel::detail {

EpollIdler::EpollIdler(SourcePoller& poller, IdlerRegistry& idlers, SleepVeto& veto)
    : poller_{poller}, idlers_{idlers}, veto_{veto} {
    idlers_.addEpollIdler([this](Duration timeout) { return wait(timeout); });
}

void EpollIdler::fetchAll() noexcept {
    const SourcePoller::Found found = poller_.fetchAll();
    if (found.wakeUp) veto_.raise();
}

void EpollIdler::fetchWithoutBlocking() noexcept {
    const SourcePoller::Found found = poller_.wait(Duration::zero());
    lastEventCount_ = found.sources;
    if (found.wakeUp) veto_.raise(); // the edge is used up, and the idler that it was for has yet to be polled
}

bool EpollIdler::wait(Duration timeout) noexcept {
    if (timeout == Duration::zero()) {
        fetchWithoutBlocking();
        return lastEventCount_ == 0;
    }

    // Under load the events are there already, and fetching them is work. A blocking call would be charged as sleep.
    constexpr int eventsThatShowLoad = 16;
    if (lastEventCount_ >= eventsThatShowLoad) {
        fetchWithoutBlocking();
        if (lastEventCount_ != 0) return false;
    }

    platform().allowThreadSwitch(); // work that comes between the last poll and the sleep is the easiest to lose
    const bool sleeps = prepareToSleep();
    if (sleeps) lastEventCount_ = poller_.wait(timeout).sources;
    announceAwake();
    return sleeps;
}

bool EpollIdler::prepareToSleep() noexcept {
    TimerWheel& timers = thisTimers->wheel();
    const Clock::time_point nearestTimer = timers.nearest();
    idlers_.waitables().forEach([&](WaitableEntry& entry) {
        if (veto_.isRaised()) return;
        idlers_.callGuarded(entry, [&] { entry.expectsWoke = entry.idler->prepareToSleep(); });
        if (!entry.expectsWoke) veto_.raise();
    });
    // The idlers are users' code, which may itself have woken a fiber or armed a timer.
    return !veto_.isRaised() && !thisScheduler->hasRunnable() && timers.nearest() >= nearestTimer;
}

void EpollIdler::announceAwake() noexcept {
    idlers_.waitables().forEach([&](WaitableEntry& entry) {
        if (!entry.expectsWoke) return;
        entry.expectsWoke = false;
        idlers_.callGuarded(entry, [&] { entry.idler->woke(); });
    });
}

} // namespace pinwheel::detail
