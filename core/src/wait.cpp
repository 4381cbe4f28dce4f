#include <pinwheel/core/detail/wait.hpp>

namespace pinwheel::detail {
namespace {

class WakeUpCall final : public TimerNode {
public:
    explicit WakeUpCall(FiberControl& fiber) noexcept : fiber_{fiber} {}
    void expire() noexcept override { thisScheduler->wake(fiber_); }

private:
    FiberControl& fiber_;
};

} // namespace

Result<void> waitInFull(Waiter& waiter, Deadline deadline, const char* what) {
    Scheduler& scheduler = *thisScheduler;
    FiberControl& self = *scheduler.current();
    self.waitingFor = what;
    WakeUpCall timer{self};
    if (!deadline.isNever()) scheduler.timers().arm(timer, deadline.when());

    while (!waiter.done()) {
        const bool cancelled = self.cancelledScopes != 0 && cancellationIsDue(scheduler);
        if (cancelled || (!deadline.isNever() && !timer.armed())) {
            if (waiter.is_linked()) waiter.unlink();
            if (cancelled) throw Cancelled{};
            return failure(std::errc::timed_out);
        }
        scheduler.park();
    }
    return {};
}

void waitShielded(Waiter& waiter, const char* what) noexcept {
    const CancelShield shield;
    (void)wait(waiter, {}, what);
}

void makeWay(Scheduler& scheduler) {
    scheduler.requeue();
    if (isCancelled()) throw Cancelled{};
}

} // namespace pinwheel::detail
