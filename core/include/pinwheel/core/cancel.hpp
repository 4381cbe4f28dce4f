#pragma once

#include <pinwheel/core/detail/sched/scheduler.hpp>
#include <pinwheel/core/result.hpp>

namespace pinwheel {

/// Thrown from the waits of a cancelled fiber, to unwind it.
///
/// Cancellation is sticky: every later wait throws again. This is no `std::exception`, so that ordinary handlers let
/// it pass, and it never leaves its fiber.
struct Cancelled {};

namespace detail {

/// Whether a scope of the current fiber is cancelled, and neither shielded nor unwinding.
[[nodiscard]] bool cancellationIsDue(const Scheduler& scheduler) noexcept;

/// When the current fiber's waits will be cancelled by a `withTimeout` around them, at the earliest.
[[nodiscard]] Deadline enclosingDeadline() noexcept;

/// A CancelScope around a block of the current fiber. Outside a fiber it does nothing.
class EnteredScope : NonCopyable {
public:
    /// Its owner cancels it at `deadline`.
    explicit EnteredScope(bool shield, Deadline deadline = {}) noexcept;
    ~EnteredScope();

    void cancel() noexcept;
    [[nodiscard]] bool cancelled() const noexcept { return scope_.cancelled; }

private:
    FiberControl* fiber_;
    CancelScope scope_;
};

} // namespace detail

/// Whether the calling fiber's next wait would throw `Cancelled`. Never waits; false outside a fiber.
[[nodiscard]] inline bool isCancelled() noexcept {
    const detail::Scheduler* scheduler = detail::thisScheduler;
    return scheduler != nullptr && scheduler->current() != nullptr && scheduler->current()->cancelledScopes != 0 &&
           detail::cancellationIsDue(*scheduler);
}

/// Holds back the calling fiber's cancellation while it lives, so that clean-up can wait.
///
/// A destructor that waits needs one. Deadlines still fire. Never waits; a local variable of any thread.
class [[nodiscard]] CancelShield {
public:
    CancelShield() noexcept : scope_{true} {}

private:
    detail::EnteredScope scope_;
};

} // namespace pinwheel
