#include <pinwheel/core/this_fiber.hpp>

#include "loop.hpp"

namespace pinwheel {

detail::FiberControl* FiberHandle::find(const char* what) const noexcept {
    if (id_ == 0) return nullptr;
    if (reactor_ == detail::thisReactorSerial) return fiber_->id == id_ ? fiber_ : nullptr;
    detail::refuseIfForeign(reactor_, what);
    return nullptr;
}

void FiberHandle::cancel() const noexcept {
    if (detail::FiberControl* fiber = find("FiberHandle::cancel")) {
        detail::thisScheduler->cancel(*fiber, fiber->wholeFiber);
    }
}

FiberHandle currentFiber() noexcept {
    detail::FiberControl& fiber = detail::currentFiberFor("currentFiber");
    fiber.hasGivenHandle = true;
    return FiberHandle{fiber};
}

void maybeYield() {
    detail::Scheduler& scheduler = detail::requireFiber("maybeYield");
    if (!detail::thisLoop->turnIsOverdue() && !isCancelled()) return;
    scheduler.endBatch();
    detail::makeWay(scheduler);
}

void sleepUntil(Deadline deadline) {
    detail::requireFiber("sleepFor or sleepUntil");
    detail::Waiter never;
    (void)detail::wait(never, deadline, "sleep");
}

Result<void> suspendCurrentFiber(Deadline deadline) {
    struct Suspension : detail::Waiter {
        explicit Suspension(detail::FiberControl& suspended) noexcept : fiber{suspended} { fiber.suspension = this; }
        ~Suspension() { fiber.suspension = nullptr; }
        detail::FiberControl& fiber;
    };
    Suspension suspension{*detail::requireFiber("suspendCurrentFiber").current()};
    return detail::wait(suspension, deadline, "resumeFiber");
}

bool resumeFiber(FiberHandle handle) noexcept {
    const detail::FiberControl* fiber = handle.find("resumeFiber");
    if (fiber == nullptr || fiber->suspension == nullptr || fiber->suspension->done()) return false;
    fiber->suspension->complete();
    return true;
}

} // namespace pinwheel
