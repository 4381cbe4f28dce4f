#include <pinwheel/core/timer.hpp>

#include <pinwheel/core/alarm.hpp>
#include <pinwheel/core/detail/watch.hpp>

namespace pinwheel {

struct Timer::State {
    Alarm alarm{[this] {
        fired = now();
        closed = !alarm.armed();
        waiters.wakeAll();
    }};
    std::optional<Clock::time_point> fired;
    bool closed = false;
    detail::WaitQueue waiters;
    detail::Affinity affinity;
};

Timer::Timer() : state_{std::make_unique<State>()} { state_->affinity.check("Timer"); }
Timer::Timer(Timer&&) noexcept = default;
Timer& Timer::operator=(Timer&&) noexcept = default;
Timer::~Timer() = default;

Timer Timer::once(Deadline when) {
    Timer timer;
    timer.state_->alarm.arm(when);
    return timer;
}

Timer Timer::every(Duration period) {
    Timer timer;
    timer.state_->alarm.armEvery(period);
    return timer;
}

bool Timer::isReadable() const {
    state_->affinity.check("Timer");
    return detail::note(state_->fired || state_->closed, state_->waiters);
}

Result<std::optional<Clock::time_point>> Timer::tryReceive() {
    if (isReadable() && !state_->fired) return failure(Error::Closed);
    return std::exchange(state_->fired, std::nullopt);
}

Result<Clock::time_point> Timer::receive(Deadline deadline) {
    const detail::OrderedOperation operation{"Timer::receive", detail::Cost::Memory};
    while (!isReadable()) {
        if (const Result<void> woken = state_->waiters.wait(deadline, "Timer"); !woken) return failure(woken.error());
    }
    if (!state_->fired) return failure(Error::Closed);
    return *std::exchange(state_->fired, std::nullopt);
}

void Timer::close() noexcept {
    state_->alarm.cancel();
    state_->fired.reset();
    state_->closed = true;
    state_->waiters.wakeAll();
}

} // namespace pinwheel
