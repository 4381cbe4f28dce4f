#include <pinwheel/core/timer.hpp>

#include "time/period.hpp"

#include <pinwheel/core/detail/sched/wait_set.hpp>
#include <pinwheel/core/detail/time/deadline_timer.hpp>
#include <pinwheel/core/detail/time/timers.hpp>

namespace pinwheel {

/// A Timer is how tasks and `waitAny` give up on their other sources, so it is a DeadlineTimer.
struct Timer::State final : detail::DeadlineTimer {
    void armAt(Clock::time_point when) noexcept {
        detail::requireReactor("Timer");
        due = when;
        detail::thisTimers->arm(*this, when);
    }

    void timeOut() noexcept override {
        fired = now();
        if (period != Duration::zero()) armAt(detail::nextFiring(due, period, *fired));
        closed = !armed();
        waiters.wakeAll();
    }

    [[nodiscard]] detail::GroupId waitingGroup() const noexcept override { return group; }

    ~State() {
        if (armed()) threadChecker.check("Timer");
    }

    const detail::GroupId group = detail::thisGroup;
    Clock::time_point due;
    Duration period{};
    std::optional<Clock::time_point> fired;
    bool closed = false;
    detail::WaitQueue waiters;
    detail::ThreadChecker threadChecker;
};

Timer::Timer() : state_{std::make_unique<State>()} { state_->threadChecker.check("Timer"); }
Timer::Timer(Timer&&) noexcept = default;
Timer::~Timer() = default;

Timer& Timer::operator=(Timer&& other) noexcept {
    const std::unique_ptr<State> previous = std::exchange(state_, std::move(other.state_));
    if (previous) previous->waiters.wakeAll(); // they go on to wait for the new state
    return *this;
}

Timer Timer::once(Deadline when) {
    Timer timer;
    timer.state_->armAt(when.when());
    return timer;
}

Timer Timer::every(Duration period) {
    Timer timer;
    timer.state_->period = period;
    timer.state_->armAt(detail::firstFiring(period));
    return timer;
}

bool Timer::isReadable() const {
    state_->threadChecker.check("Timer");
    return detail::noteReadiness(state_->fired || state_->closed, state_->waiters);
}

Result<std::optional<Clock::time_point>> Timer::tryReceive() {
    const bool readable = isReadable(); // which also notes the use of this source
    if (readable && !state_->fired) return failure(Error::Closed);
    return std::exchange(state_->fired, std::nullopt);
}

Result<Clock::time_point> Timer::receive(Deadline deadline) {
    const detail::MaybeYieldAfter fairness{"Timer::receive", detail::Cost::Memory};
    while (!isReadable()) PINWHEEL_TRY(state_->waiters.wait(deadline, "Timer"));
    if (!state_->fired) return failure(Error::Closed);
    return *std::exchange(state_->fired, std::nullopt);
}

void Timer::close() noexcept {
    state_->threadChecker.check("Timer");
    state_->disarm();
    state_->fired.reset();
    state_->closed = true;
    state_->waiters.wakeAll();
}

} // namespace pinwheel
