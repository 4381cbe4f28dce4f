#include <pinwheel/core/detail/sched/fairness.hpp>

#include "loop/reactor_state.hpp"

namespace pinwheel::detail {

bool budgetIsExhausted(Scheduler& scheduler) noexcept {
    if (thisReactor->steps.turnIsOverdue()) scheduler.budget().useUp();
    return scheduler.budget().isUsedUp();
}

void yieldForFairness(Scheduler& scheduler) noexcept {
    const bool isSlow = thisReactor->steps.turnIsOverdue();
    if (isSlow) scheduler.endBatch();
    scheduler.requeue();
    if (isSlow) scheduler.budget().checkAtNextOperation();
}

bool MaybeYieldAfter::checkBudget(Scheduler& scheduler) {
    if (!budgetIsExhausted(scheduler)) return false;
    if (isCancelled()) {
        yieldForFairness(scheduler); // in case the caller catches this and tries again, for ever
        throw Cancelled{};
    }
    return true;
}

void MaybeYieldAfter::yieldUnlessWaited() noexcept {
    if (thisScheduler->budget().isUsedUp()) yieldForFairness(*thisScheduler);
}

} // namespace pinwheel::detail
