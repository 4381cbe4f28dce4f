#pragma once

// An operation that may never need to wait yields once in a while, so that a fiber whose operations always succeed
// starves nobody and can be cancelled. `Cancelled` is thrown only before the operation, so no result is lost.

#include <pinwheel/core/cancel.hpp>
#include <pinwheel/core/detail/sched/scheduler.hpp>

namespace pinwheel::detail {

/// Whether the current fiber has had the CPU for long enough.
[[nodiscard]] bool budgetIsExhausted(Scheduler& scheduler) noexcept;

/// Lets others run.
void yieldForFairness(Scheduler& scheduler) noexcept;

/// The entry to an operation whose answer must be fresh when it returns, such as a read. It yields beforehand.
inline void maybeYieldBefore(const char* what, Cost cost) {
    Scheduler& scheduler = requireFiber(what);
    if (scheduler.budget().spend(cost) && budgetIsExhausted(scheduler)) [[unlikely]] {
        yieldForFairness(scheduler);
        throwIfCancelled();
    }
}

/// The span of an operation that later ones must not overtake, such as a send. It yields afterwards, when any lock must
/// have been released, and when the object that was operated on may be destroyed.
class [[nodiscard]] MaybeYieldAfter : NonCopyable {
public:
    [[gnu::always_inline]] MaybeYieldAfter(const char* what, Cost cost) {
        Scheduler& scheduler = requireFiber(what);
        if (scheduler.budget().spend(cost)) [[unlikely]]
            owesYield_ = checkBudget(scheduler);
    }

    [[gnu::always_inline]] ~MaybeYieldAfter() {
        if (owesYield_) [[unlikely]]
            yieldUnlessWaited();
    }

private:
    [[nodiscard]] static bool checkBudget(Scheduler& scheduler);
    static void yieldUnlessWaited() noexcept;

    bool owesYield_ = false;
};

} // namespace pinwheel::detail
