#include <pinwheel/core/detail/sched/cancellation.hpp>

#include <pinwheel/core/detail/platform/platform.hpp>
#include <pinwheel/core/detail/sched/outcome.hpp>
#include <pinwheel/core/detail/sched/stop_policy.hpp>

#include <algorithm>

namespace pinwheel::detail {
namespace {

thread_local constinit unsigned shieldsOutsideFibers = 0;

/// Whether neither this scope's cancellation nor that of those around it can reach the fiber now.
bool holdsBackCancellation(const CancelScope& scope, const Scheduler& scheduler) noexcept {
    return scope.shield || scheduler.uncaughtExceptions() > scope.uncaughtAtEntry;
}

void cancelScope(FiberControl& fiber, CancelScope& scope) noexcept {
    if (scope.cancelled) return;
    scope.cancelled = true;
    ++fiber.cancelledScopes;
    thisScheduler->wake(fiber);
}

} // namespace

void cancelFiber(FiberControl& fiber) noexcept {
    if (fiber.wholeFiber.cancelled) return;
    thisStopPolicy->fiberCancelled(fiber);
    cancelScope(fiber, fiber.wholeFiber);
}

bool cancellationIsDue(const Scheduler& scheduler) noexcept {
    for (const CancelScope* scope = scheduler.current()->innermostScope; scope != nullptr; scope = scope->outer) {
        if (holdsBackCancellation(*scope, scheduler)) return false;
        if (scope->cancelled) return true;
    }
    return false;
}

Deadline enclosingDeadline() noexcept {
    const Scheduler& scheduler = *thisScheduler;
    Clock::time_point earliest = Clock::time_point::max();
    for (const CancelScope* scope = scheduler.current()->innermostScope; scope != nullptr; scope = scope->outer) {
        if (holdsBackCancellation(*scope, scheduler)) break;
        earliest = std::min(earliest, scope->deadline.when());
    }
    return earliest;
}

void throwIfThreadIsCancelled() {
    const bool isHeldBack = shieldsOutsideFibers != 0 || std::uncaught_exceptions() != 0;
    if (!isHeldBack && platform().processIsKilled()) throw Cancelled{};
}

EnteredScope::EnteredScope(Kind kind, Deadline deadline) noexcept : fiber_{currentFiberOrNull()} {
    if (fiber_ == nullptr) {
        scope_.shield = kind == Kind::Shield;
        if (scope_.shield) ++shieldsOutsideFibers;
        return;
    }
    scope_ = {.outer = fiber_->innermostScope,
              .uncaughtAtEntry = thisScheduler->uncaughtExceptions(),
              .shield = kind == Kind::Shield,
              .deadline = deadline};
    fiber_->innermostScope = &scope_;
}

EnteredScope::~EnteredScope() {
    if (fiber_ == nullptr) {
        if (scope_.shield) --shieldsOutsideFibers;
        return;
    }
    if (fiber_->innermostScope != &scope_) misuse("a CancelShield", "must be a local variable, and end in order");
    fiber_->innermostScope = scope_.outer;
    if (scope_.cancelled) --fiber_->cancelledScopes;
}

void EnteredScope::cancel() noexcept { cancelScope(*fiber_, scope_); }

void EnteredScope::withdrawCancellation() noexcept {
    if (!scope_.cancelled) return;
    scope_.cancelled = false;
    --fiber_->cancelledScopes;
}

void throwCancellation() {
    throwIfCancelled();
    throw std::system_error{std::make_error_code(std::errc::operation_canceled)};
}

} // namespace pinwheel::detail
