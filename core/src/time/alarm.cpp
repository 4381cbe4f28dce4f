#include <pinwheel/core/alarm.hpp>

#include "time/period.hpp"

#include <pinwheel/core/detail/sched/scheduler.hpp>

namespace pinwheel {

void Alarm::arm(Deadline when) noexcept { set(when.when(), Duration::zero()); }

void Alarm::armEvery(Duration period) { set(detail::firstBeat(period), period); }

void Alarm::cancel() noexcept {
    threadChecker_.check("Alarm::cancel");
    disarm();
}

void Alarm::set(Clock::time_point when, Duration period) noexcept {
    detail::Scheduler& scheduler = detail::schedulerFor("Alarm::arm");
    threadChecker_.check("Alarm::arm");
    due_ = when;
    period_ = period;
    if (when == Clock::time_point::max()) {
        disarm();
    } else {
        scheduler.timers().arm(*this, when);
    }
}

void Alarm::expire() noexcept {
    detail::Scheduler& scheduler = *detail::thisScheduler;
    if (period_ != Duration::zero()) set(detail::nextBeat(due_, period_, scheduler.now()), period_);
    detail::runGuarded(scheduler, *label_, callback_); // last, because it may destroy this
}

} // namespace pinwheel
