#pragma once

#include <pinwheel/core/detail/sched/cancellation.hpp>
#include <pinwheel/core/result.hpp>

namespace pinwheel {

/// Thrown from the waits of a cancelled fiber, to unwind it.
///
/// Cancellation is sticky: every later wait throws again. `Cancelled` is no `std::exception`, so ordinary handlers let
/// it pass. It never leaves its fiber.
struct Cancelled {};

/// Whether the calling fiber's next wait would throw `Cancelled`. Never waits; false outside a fiber.
[[nodiscard]] inline bool isCancelled() noexcept {
    const detail::FiberControl* fiber = detail::currentFiberOrNull();
    return fiber != nullptr && fiber->cancelledScopes != 0 && detail::cancellationIsDue(*detail::thisScheduler);
}

/// Holds back the calling fiber's cancellation while it lives, so that clean-up can wait.
///
/// A destructor that waits needs one. Deadlines still fire. Never waits; a local variable of any thread.
///
///     ~Session() {
///         const CancelShield shield;
///         if (!stream_.writeAll("bye\n", 1s)) logMessage(LogLevel::Info, "the peer has left");
///     }
class [[nodiscard]] CancelShield {
public:
    /// The shield holds from here to the end of the enclosing block.
    CancelShield() noexcept : scope_{detail::EnteredScope::Kind::Shield} {}

private:
    detail::EnteredScope scope_;
};

namespace detail {

inline void throwIfCancelled() {
    if (isCancelled()) [[unlikely]]
        throw Cancelled{};
}

} // namespace detail
} // namespace pinwheel
