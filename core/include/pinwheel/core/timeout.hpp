#pragma once

#include <pinwheel/core/cancel.hpp>
#include <pinwheel/core/detail/time/deadline_timer.hpp>
#include <pinwheel/core/detail/time/timers.hpp>
#include <pinwheel/core/time.hpp>

#include <concepts>
#include <functional>

namespace pinwheel {
namespace detail {

/// A scope of the current fiber that cancels itself at a deadline.
class TimedScope final : DeadlineTimer {
public:
    explicit TimedScope(Deadline deadline) noexcept : scope_{EnteredScope::Kind::Cancellable, deadline} {
        requireFiber("withTimeout");
        thisTimers->arm(*this, deadline);
    }

    [[nodiscard]] bool expired() const noexcept { return scope_.cancelled(); }

private:
    void timeOut() noexcept override { scope_.cancel(); }
    [[nodiscard]] GroupId waitingGroup() const noexcept override { return scope_.fiber().group; }

    EnteredScope scope_;
};

template <typename T>
using FlatResult = std::conditional_t<isResult<T>, T, Result<T>>;

} // namespace detail

/// Calls `function` on this fiber, and cancels its waits at the deadline. Gives `std::errc::timed_out` if that ended
/// the function, and otherwise the function's result; a `Result` is not wrapped in another.
///
/// A call nests, works inside a CancelShield, and clears only its own cancellation. Waits; fibers only.
///
///     const Reply reply = PINWHEEL_TRY(withTimeout(2s, [&] { return connectAndAsk(address); }));
template <std::invocable F>
[[nodiscard]] detail::FlatResult<detail::ValueOf<F>> withTimeout(Deadline deadline, F&& function) {
    {
        const detail::TimedScope scope{deadline};
        try {
            if constexpr (std::is_void_v<detail::ValueOf<F>>) {
                std::invoke(function);
                return {};
            } else {
                return std::invoke(function);
            }
        } catch (const Cancelled&) {
            if (!scope.expired()) throw;
        }
    }
    detail::throwIfCancelled();
    return failure(std::errc::timed_out);
}

} // namespace pinwheel
