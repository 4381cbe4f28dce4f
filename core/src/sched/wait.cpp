#include <pinwheel/core/detail/sched/wait.hpp>

#include <pinwheel/core/detail/time/deadline_timer.hpp>
#include <pinwheel/core/detail/time/timers.hpp>

namespace pinwheel::detail {
namespace {

class WaitTimer final : public DeadlineTimer {
public:
    explicit WaitTimer(FiberControl& fiber) noexcept : fiber_{fiber} {}
    void timeOut() noexcept override { thisScheduler->wake(fiber_); }
    [[nodiscard]] GroupId waitingGroup() const noexcept override { return fiber_.group; }

private:
    FiberControl& fiber_;
};

} // namespace

Result<void> waitSlowPath(Waiter& waiter, Deadline deadline, const char* what) {
    Scheduler& scheduler = *thisScheduler;
    FiberControl& self = *scheduler.current();
    self.waitingFor = what;
    WaitTimer timer{self};
    thisTimers->arm(timer, deadline);

    while (!waiter.done()) {
        const bool cancelled = self.cancelledScopes != 0 && cancellationIsDue(scheduler);
        const bool timedOut = !deadline.isNever() && !timer.armed();
        if (cancelled || timedOut) {
            if (waiter.is_linked()) waiter.unlink();
            if (cancelled) throw Cancelled{};
            return failure(std::errc::timed_out);
        }
        scheduler.park();
    }
    if (!waiter.completed()) return failure(Error::Closed);
    return {};
}

void waitShielded(Waiter& waiter, const char* what) noexcept {
    const CancelShield shield;
    (void)wait(waiter, {}, what); // only an orphaned waiter fails, which the caller can ask the waiter about
}

} // namespace pinwheel::detail
