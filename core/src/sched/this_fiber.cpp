#include <pinwheel/core/this_fiber.hpp>

#include "loop/reactor_state.hpp"

namespace pinwheel {
namespace {

/// Nothing can arrive for a sleep. So its timer is no DeadlineTimer, and does not make the loop poll the idlers.
struct SleepTimer final : detail::TimerNode {
    void expire() noexcept override {
        cancelledBeforeEnd = fiber.cancelledScopes != 0;
        waiter.complete();
    }

    const detail::FiberControl& fiber = *detail::thisScheduler->current();
    bool cancelledBeforeEnd = false;
    detail::Waiter waiter;
};

/// A wait that `resumeFiber` can find, for as long as the wait lasts.
struct ResumableWaiter : detail::Waiter {
    explicit ResumableWaiter(detail::FiberControl& suspended) noexcept : fiber{suspended} { fiber.suspension = this; }
    ~ResumableWaiter() { fiber.suspension = nullptr; }

    detail::FiberControl& fiber;
};

} // namespace

detail::FiberControl* FiberHandle::find(const char* what) const noexcept {
    if (id_ == 0) return nullptr;
    if (reactor_ == detail::thisReactorSerial) return fiber_->id == id_ ? fiber_ : nullptr;
    detail::refuseIfForeign(reactor_, what);
    return nullptr;
}

void FiberHandle::cancel() const noexcept {
    detail::FiberControl* fiber = find("FiberHandle::cancel");
    if (fiber != nullptr) detail::cancelFiber(*fiber);
}

FiberHandle currentFiber() noexcept {
    detail::FiberControl& fiber = detail::currentFiberFor("currentFiber");
    fiber.hasGivenHandle = true;
    return FiberHandle{fiber};
}

void maybeYield() {
    detail::Scheduler& scheduler = detail::requireFiber("maybeYield");
    if (!detail::thisReactor->preemption.isDue() && !isCancelled()) return;
    scheduler.endBatch();
    scheduler.requeue();
    detail::throwIfCancelled();
}

void sleepUntil(Deadline deadline) {
    detail::requireFiber("sleepFor or sleepUntil");
    SleepTimer sleep;
    detail::thisTimers->arm(sleep, deadline);
    (void)detail::wait(sleep.waiter, {}, "sleep"); // with no deadline it cannot fail

    // A sleep has no result to lose, so a cancellation beats its end. The exception is a `withTimeout` that expired
    // only after the sleep did, since what ended in time is no timeout.
    if (sleep.cancelledBeforeEnd || sleep.fiber.wholeFiber.cancelled) detail::throwIfCancelled();
}

Result<void> suspendCurrentFiber(Deadline deadline) {
    ResumableWaiter suspension{*detail::requireFiber("suspendCurrentFiber").current()};
    return detail::wait(suspension, deadline, "resumeFiber");
}

bool resumeFiber(FiberHandle handle) noexcept {
    const detail::FiberControl* fiber = handle.find("resumeFiber");
    if (fiber == nullptr || fiber->suspension == nullptr || fiber->suspension->done()) return false;
    fiber->suspension->complete();
    return true;
}

} // namespace pinwheel
