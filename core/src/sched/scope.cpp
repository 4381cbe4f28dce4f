#include <pinwheel/core/scope.hpp>

#include <pinwheel/core/detail/diag/unhandled.hpp>

namespace pinwheel {
namespace {

constexpr detail::Label childLabel{detail::WorkKind::Fiber, "a child of a Scope"};

std::exception_ptr exceptionFor(std::error_code error) noexcept {
    try {
        return std::make_exception_ptr(std::system_error{error});
    } catch (const std::bad_alloc&) {
        return std::current_exception();
    }
}

} // namespace

Scope::~Scope() {
    if (!children_.empty()) {
        detail::requireFiber("the destructor of a Scope with children");
        const CancelShield shield;
        cancel();
        while (!children_.empty()) (void)joiners_.wait({}, "Scope"); // with a shield and no deadline it cannot fail
    }
    if (error_ && error_ != std::errc::operation_canceled) exception_ = exceptionFor(error_);
    if (exception_ && detail::thisScheduler != nullptr) detail::reportUnhandled(exception_, childLabel);
}

Result<void> Scope::join(Deadline deadline) {
    detail::requireFiber("Scope::join");
    threadChecker_.check("Scope::join");
    while (!children_.empty()) PINWHEEL_TRY(joiners_.wait(deadline, "Scope"));
    cancelled_ = false;
    const std::exception_ptr exception = std::exchange(exception_, nullptr);
    const std::error_code error = std::exchange(error_, {});
    if (exception) std::rethrow_exception(exception);
    if (error) return failure(error);
    return {};
}

void Scope::cancel() noexcept {
    threadChecker_.check("Scope::cancel");
    if (cancelled_) return;
    cancelled_ = true;
    for (const FiberHandle& child : children_) child.cancel();
}

void Scope::childEnded(std::list<FiberHandle>::iterator place,
                       const detail::Outcome<std::error_code>& outcome) noexcept {
    children_.erase(place);
    std::error_code error = outcome.value.value_or(std::error_code{});
    // A child that something other than the scope cancelled has not done its work, which is a failure too.
    if (outcome.wasCancelled() && !cancelled_) error = make_error_code(std::errc::operation_canceled);

    const bool hasFailedAlready = exception_ || error_;
    if (hasFailedAlready) {
        if (outcome.error) detail::reportUnhandled(outcome.error, childLabel);
    } else if (outcome.error || error) {
        exception_ = outcome.error;
        error_ = error;
        cancel();
    }
    if (children_.empty()) joiners_.wakeAll();
}

} // namespace pinwheel
