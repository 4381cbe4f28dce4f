#include <pinwheel/core/detail/sched/fairness.hpp>

#include "loop/loop.hpp"

namespace pinwheel::detail {

bool shouldMakeWay(Scheduler& scheduler) noexcept {
    if (thisLoop->turnIsOverdue()) scheduler.allowance().useUp();
    return scheduler.allowance().isUsedUp();
}

void makeWay(Scheduler& scheduler) noexcept {
    const bool isSlow = thisLoop->turnIsOverdue();
    if (isSlow) scheduler.endBatch();
    scheduler.requeue();
    if (isSlow) scheduler.allowance().checkAtNextOperation();
}

void throwIfCancelled() {
    if (isCancelled()) throw Cancelled{};
}

bool OrderedOperation::checkAllowance(Scheduler& scheduler) {
    if (!shouldMakeWay(scheduler)) return false;
    if (isCancelled()) {
        makeWay(scheduler); // in case the caller catches this and tries again, for ever
        throw Cancelled{};
    }
    return true;
}

void OrderedOperation::yieldUnlessWaited() noexcept {
    if (thisScheduler->allowance().isUsedUp()) makeWay(*thisScheduler);
}

} // namespace pinwheel::detail
