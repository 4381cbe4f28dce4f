#pragma once

// A fiber whose calls always succeed at once would starve the others, and could not be cancelled. So a call that may
// never need to wait still yields once in a while. `Cancelled` is thrown only before the call takes effect, so no
// result is lost.

#include <pinwheel/core/cancel.hpp>
#include <pinwheel/core/detail/sched/scheduler.hpp>

namespace pinwheel::detail {

/// If the current fiber has had the CPU for long enough, yields, and then throws `Cancelled` if that is due.
void yieldIfBudgetIsUsedUp(Scheduler& scheduler);

/// The entry to a call whose answer must be fresh when the call returns, such as a read. It yields beforehand.
inline void maybeYieldBefore(const char* what, Cost cost) {
    Scheduler& scheduler = requireFiber(what);
    scheduler.budget().spend(cost);
    if (scheduler.budget().checkIsDue(cost)) [[unlikely]]
        yieldIfBudgetIsUsedUp(scheduler);
}

/// `maybeYieldBefore` in two steps, with the cost of a system call, for a caller that has just read the counter. If the
/// first gives true, the second must follow.
[[nodiscard]] bool mustYieldBefore(const char* what, Cycles time) noexcept;
void yieldAsOwed();

/// Takes the place of `maybeYieldBefore` in a call that has found that it must wait. Parking lets other fibers run, so
/// a yield would add nothing, unless a cancellation keeps the fiber from parking. A slow fiber still ends its batch.
void prepareToWait(const char* what, Cost cost);

/// Spans a call that later calls must not overtake, such as a send, and yields afterwards. Make it first in the
/// function: when it yields, any lock must have been released, and the object that was called may be destroyed.
class [[nodiscard]] MaybeYieldAfter : NonCopyable {
public:
    [[gnu::always_inline]] MaybeYieldAfter(const char* what, Cost cost) {
        Scheduler& scheduler = requireFiber(what);
        scheduler.budget().spend(cost);
        if (scheduler.budget().checkIsDue(cost)) [[unlikely]]
            owesYield_ = checkBudget(scheduler);
    }

    [[gnu::always_inline]] ~MaybeYieldAfter() {
        if (owesYield_) [[unlikely]]
            yieldUnlessWaited();
    }

private:
    /// Gives true if a yield is owed. Throws `Cancelled` instead, if that is due.
    [[nodiscard]] static bool checkBudget(Scheduler& scheduler);
    static void yieldUnlessWaited() noexcept;

    bool owesYield_ = false;
};

} // namespace pinwheel::detail
