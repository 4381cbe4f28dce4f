#pragma once

// Each fiber has a stack of cancel scopes, of which the outermost is the whole fiber. Cancelling a scope only raises
// its flag and makes the fiber run. The fiber's wait then decides whether to throw, by `cancellationIsDue`.

#include <pinwheel/core/detail/sched/scheduler.hpp>

namespace pinwheel::detail {

/// Cancels the whole of a live fiber of this thread's reactor.
void cancelFiber(FiberControl& fiber) noexcept;

/// Whether a scope of the current fiber is cancelled, with no shield or unwinding scope inside it.
[[nodiscard]] bool cancellationIsDue(const Scheduler& scheduler) noexcept;

/// The earliest time at which a `withTimeout` around the caller will cancel the current fiber's waits.
[[nodiscard]] Deadline enclosingDeadline() noexcept;

/// For the waits of an ordinary thread, which nothing can cancel but the end of a simulated process. Throws `Cancelled`
/// then, unless the thread is shielded or is unwinding already.
void throwIfThreadIsCancelled();

/// Puts a CancelScope around a block of the current fiber. Outside a fiber it only counts the thread's shields.
class EnteredScope : NonCopyable {
public:
    enum class Kind : std::uint8_t { Cancellable, Shield };

    /// `deadline` only tells `enclosingDeadline` when the owner will call `cancel`.
    explicit EnteredScope(Kind kind, Deadline deadline = {}) noexcept;
    ~EnteredScope();

    void cancel() noexcept;
    /// For an owner whose reason to cancel has lapsed. Later waits in the scope work again.
    void withdrawCancellation() noexcept;
    [[nodiscard]] bool cancelled() const noexcept { return scope_.cancelled; }
    /// Only for a scope that was entered on a fiber.
    [[nodiscard]] const FiberControl& fiber() const noexcept { return *fiber_; }

private:
    FiberControl* fiber_;
    CancelScope scope_;
};

} // namespace pinwheel::detail
