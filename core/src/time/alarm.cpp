#include <pinwheel/core/alarm.hpp>

#include "time/period.hpp"

#include <pinwheel/core/detail/diag/unhandled.hpp>
#include <pinwheel/core/detail/time/timers.hpp>

namespace pinwheel {

void Alarm::arm(Deadline when) noexcept { set(when, Duration::zero()); }

void Alarm::armEvery(Duration period) { set(detail::firstFiring(period), period); }

void Alarm::cancel() noexcept {
    threadChecker_.check("Alarm::cancel");
    disarm();
    withdraw();
}

void Alarm::set(Deadline when, Duration period) noexcept {
    detail::requireReactor("Alarm::arm");
    threadChecker_.check("Alarm::arm");
    withdraw();
    due_ = when.when();
    period_ = period;
    detail::thisTimers->arm(*this, when);
}

void Alarm::expire() noexcept {
    const bool runsNow = beginOrDefer();
    if (runsNow) fire();
}

void Alarm::fire() noexcept {
    if (period_ != Duration::zero()) set(detail::nextFiring(due_, period_, now()), period_);
    detail::thisScheduler->activities().beginInterval(label_->activity());
    detail::runGuarded(*label_, callback_); // last, because the callback may destroy this Alarm
}

} // namespace pinwheel
