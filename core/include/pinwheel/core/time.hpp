#pragma once

#include <chrono>

namespace pinwheel {

/// The clock of every deadline. Read it through `pinwheel::now()`, which also follows a ManualClock.
using Clock = std::chrono::steady_clock;
/// A length of time. Coarser `std::chrono` durations convert to it.
using Duration = std::chrono::nanoseconds;

/// The time of this thread's reactor, read afresh; `Clock::now()` if it has none. Never waits; any thread.
[[nodiscard]] Clock::time_point now() noexcept;

namespace detail {

/// Converts to nanoseconds, rounding up. What does not fit becomes the nearest value that does.
template <typename Rep, typename Period>
[[nodiscard]] constexpr Duration saturate(std::chrono::duration<Rep, Period> duration) noexcept {
    constexpr double limit = 9.2e18;
    const double nanoseconds = std::chrono::duration<double, std::nano>{duration}.count();
    if (nanoseconds <= -limit) return Duration::min();
    return nanoseconds < limit ? std::chrono::ceil<Duration>(duration) : Duration::max();
}

[[nodiscard]] constexpr Clock::time_point saturatingAdd(Clock::time_point time, Duration duration) noexcept {
    Duration::rep sum = 0;
    const bool overflowed = __builtin_add_overflow(time.time_since_epoch().count(), duration.count(), &sum);
    if (!overflowed) return Clock::time_point{Duration{sum}};
    return duration.count() < 0 ? Clock::time_point::min() : Clock::time_point::max();
}

} // namespace detail

/// The moment at which a wait gives up with `std::errc::timed_out`.
///
/// A duration counts from when the Deadline is made, so one Deadline can bound a whole series of waits. A time too
/// large to represent means "never". A plain value: no call waits, and any thread may use it.
///
///     const Deadline deadline = 2s;
///     PINWHEEL_TRY(stream.writeAll(request, deadline));
///     const std::size_t count = PINWHEEL_TRY(stream.read(buffer, deadline)); // 2 s for both
class Deadline {
public:
    /// Never.
    constexpr Deadline() noexcept = default;

    /// That long after `now()`.
    template <typename Rep, typename Period>
    Deadline(std::chrono::duration<Rep, Period> fromNow) noexcept {
        const Duration duration = detail::saturate(fromNow);
        if (duration != Duration::max()) when_ = detail::saturatingAdd(now(), duration);
    }

    /// At that time.
    template <typename Unit>
    constexpr Deadline(std::chrono::time_point<Clock, Unit> when) noexcept
        : when_{detail::saturate(when.time_since_epoch())} {}

    /// The moment; `Clock::time_point::max()` for never.
    [[nodiscard]] constexpr Clock::time_point when() const noexcept { return when_; }
    /// Whether a wait with this deadline never gives up.
    [[nodiscard]] constexpr bool isNever() const noexcept { return when_ == Clock::time_point::max(); }

private:
    Clock::time_point when_ = Clock::time_point::max();
};

} // namespace pinwheel
