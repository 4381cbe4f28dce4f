#include <pinwheel/core/cancel.hpp>

#include <pinwheel/core/detail/outcome.hpp>

namespace pinwheel::detail {

bool cancellationIsDue(const Scheduler& scheduler) noexcept {
    for (const CancelScope* scope = scheduler.current()->innermostScope; scope != nullptr; scope = scope->outer) {
        if (scope->shield || scheduler.uncaughtExceptions() > scope->uncaughtAtEntry) return false;
        if (scope->cancelled) return true;
    }
    return false;
}

EnteredScope::EnteredScope(bool shield) noexcept
    : fiber_{thisScheduler != nullptr ? thisScheduler->current() : nullptr} {
    if (fiber_ == nullptr) return;
    scope_ = {fiber_->innermostScope, thisScheduler->uncaughtExceptions(), false, shield};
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
