#pragma once

// The seam for work that another thread, or the kernel, does in the waiter's memory.
//
// A plain wait can give up at any moment. An operation cannot, because the other side may still be using the waiter's
// stack. So at a deadline or a cancellation the waiter only asks for a cancel, and then stays until the other side has
// let go. An operation that completes all the same keeps its result.

#include <pinwheel/core/cancel.hpp>

#include <concepts>
#include <cstdint>

namespace pinwheel::detail {

enum class CancelRequest : std::uint8_t {
    Withdrawn, ///< The other side had not begun, and never will.
    Pending,   ///< The other side has yet to end the operation.
};

/// Work that has been handed to the other side.
template <typename T>
concept Operation = requires(T& operation, Deadline deadline) {
    // Succeeds once the other side has let go. Until then it gives up as any wait does, and can be called again.
    { operation.waitForEnd(deadline) } -> std::same_as<Result<void>>;
    // Called at most once. It must neither wait nor fail, so it must need no memory.
    { operation.requestCancel() } noexcept -> std::same_as<CancelRequest>;
};

enum class OperationEnd : std::uint8_t {
    Ended,     ///< The other side has let go. What it left behind says whether it completed or was cancelled.
    Withdrawn, ///< The operation never began.
};

/// Asks for a cancel, and returns once the other side has let go. Waits, and cannot itself be cancelled.
template <Operation T>
[[gnu::noinline]] OperationEnd cancelOperation(T& operation) noexcept {
    if (operation.requestCancel() == CancelRequest::Withdrawn) return OperationEnd::Withdrawn;
    const CancelShield shield;
    (void)operation.waitForEnd({}); // with a shield and no deadline it cannot fail
    return OperationEnd::Ended;
}

/// Returns once the other side has let go. At the deadline, or on cancellation, first asks for a cancel. Waits.
///
/// It never throws `Cancelled`, which would lose a result. Cancellation is sticky, so the caller can still ask for it.
template <Operation T>
[[gnu::always_inline]] inline OperationEnd awaitOperation(T& operation, Deadline deadline) noexcept {
    try {
        const Result<void> ended = operation.waitForEnd(deadline);
        if (ended) [[likely]]
            return OperationEnd::Ended;
    } catch (const Cancelled&) { // NOLINT(bugprone-empty-catch): it leads to the cancel below, as a timeout does
    }
    return cancelOperation(operation);
}

} // namespace pinwheel::detail
