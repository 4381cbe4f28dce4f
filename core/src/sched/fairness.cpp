#include <pinwheel/core/detail/sched/fairness.hpp>

#include "loop/reactor_state.hpp"

namespace pinwheel::detail {
namespace {

/// A fiber that has kept the loop waiting for too long has no budget left, however few its calls were.
void chargeBudgetForTime(Budget& budget) noexcept {
    if (thisReactor->preemption.turnIsOverdue()) budget.useUp();
}

void yieldForFairness(Scheduler& scheduler) noexcept {
    const bool isSlow = thisReactor->preemption.turnIsOverdue();
    if (isSlow) scheduler.endBatch();
    scheduler.requeue();
    if (isSlow) scheduler.budget().checkAtNextCall();
}

} // namespace

void yieldIfBudgetIsUsedUp(Scheduler& scheduler) {
    chargeBudgetForTime(scheduler.budget());
    if (scheduler.budget().isUsedUp()) yieldAsOwed();
}

bool mustYieldBefore(const char* what, Cycles time) noexcept {
    Budget& budget = requireFiber(what).budget();
    budget.spend(Cost::SystemCall);
    return budget.isUsedUp() || thisReactor->preemption.turnIsOverdueAt(time);
}

void yieldAsOwed() {
    yieldForFairness(*thisScheduler);
    throwIfCancelled();
}

void prepareToWait(const char* what, Cost cost) {
    Scheduler& scheduler = requireFiber(what);
    if (isCancelled()) {
        maybeYieldBefore(what, cost);
    } else if (thisReactor->preemption.turnIsOverdue()) {
        scheduler.endBatch();
    }
}

bool MaybeYieldAfter::checkBudget(Scheduler& scheduler) {
    chargeBudgetForTime(scheduler.budget());
    if (!scheduler.budget().isUsedUp()) return false;
    if (isCancelled()) {
        yieldForFairness(scheduler); // the caller might catch the exception and try again, for ever
        throw Cancelled{};
    }
    return true;
}

void MaybeYieldAfter::yieldUnlessWaited() noexcept {
    // A wait has let the others run, and has renewed the budget.
    if (thisScheduler->budget().isUsedUp()) yieldForFairness(*thisScheduler);
}

} // namespace pinwheel::detail
