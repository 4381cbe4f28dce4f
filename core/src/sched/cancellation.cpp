#include <pinwheel/core/cancel.hpp>

#include <pinwheel/core/detail/sched/outcome.hpp>

#include <algorithm>

namespace pinwheel::detail {
namespace {

/// Whether neither this scope's cancellation nor that of those around it can reach the fiber now.
bool holdsBackCancellation(const CancelScope& scope, const Scheduler& scheduler) noexcept {
    return scope.shield || scheduler.uncaughtExceptions() > scope.uncaughtAtEntry;
}

} // namespace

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

EnteredScope::EnteredScope(bool shield, Deadline deadline) noexcept
    : fiber_{thisScheduler != nullptr ? thisScheduler->current() : nullptr} {
    if (fiber_ == nullptr) return;
    scope_ = {fiber_->innermostScope, thisScheduler->uncaughtExceptions(), false, shield, deadline};
    fiber_->innermostScope = &scope_;
}

EnteredScope::~EnteredScope() {
    if (fiber_ == nullptr) return;
    if (fiber_->innermostScope != &scope_) misuse("a CancelShield", "must be a local variable, and end in order");
    fiber_->innermostScope = scope_.outer;
    if (scope_.cancelled) --fiber_->cancelledScopes;
}

void EnteredScope::cancel() noexcept { thisScheduler->cancel(*fiber_, scope_); }

void throwCancellation() {
    if (isCancelled()) throw Cancelled{};
    throw std::system_error{std::make_error_code(std::errc::operation_canceled)};
}

} // namespace pinwheel::detail
