#pragma once

#include <pinwheel/core/detail/platform/platform.hpp>
#include <pinwheel/core/detail/time/timer_wheel.hpp>
#include <pinwheel/core/manual_clock.hpp>

#include <cstddef>

namespace pinwheel::detail {

/// One reactor's clock, and the timers that run by that clock. Its reactor's thread only.
class Timers : NonCopyable {
public:
    /// Null stands for real time.
    explicit Timers(ManualClock* manualClock) noexcept : manualClock_{manualClock} {}

    [[nodiscard]] Clock::time_point now() const noexcept {
        return manualClock_ != nullptr ? manualClock_->now() : realNow();
    }

    /// Null if the reactor runs in real time.
    [[nodiscard]] ManualClock* manualClock() const noexcept { return manualClock_; }

    /// Has `node` fire at `when`, in place of any earlier setting. A deadline of "never" disarms it.
    void arm(TimerNode& node, Deadline when) noexcept {
        if (when.isNever()) {
            node.disarm();
        } else {
            wheel_.arm(node, when.when());
        }
    }

    [[nodiscard]] TimerWheel& wheel() noexcept { return wheel_; }

    /// Whether the clock may jump to the nearest timer, if the reactor has nothing to do.
    [[nodiscard]] bool maySkipToNearest() const noexcept {
        const bool skipsWhenIdle = manualClock_ != nullptr && manualClock_->mode() == ManualClock::Mode::SkipWhenIdle;
        return skipsWhenIdle && !wheel_.empty() && externalWork_ == 0;
    }

private:
    friend class ExternalWork;

    ManualClock* manualClock_;
    std::size_t externalWork_ = 0;
    TimerWheel wheel_;
};

/// Null on a thread that has no reactor.
extern thread_local constinit Timers* thisTimers [[gnu::tls_model("initial-exec")]];

/// By this thread's reactor's clock, which is read only if there is a deadline.
[[nodiscard]] inline bool hasPassed(Deadline deadline) noexcept {
    return !deadline.isNever() && deadline.when() <= thisTimers->now();
}

[[nodiscard]] constexpr Deadline earlierOf(Deadline one, Deadline other) noexcept {
    return one.when() <= other.when() ? one : other;
}

/// Says, while it lives, that another thread is working for this thread's reactor. Such work takes real time, so a
/// ManualClock must not skip to a deadline meanwhile. Its reactor's thread only.
class ExternalWork : NonCopyable {
public:
    ExternalWork() noexcept { ++thisTimers->externalWork_; }
    ~ExternalWork() { --thisTimers->externalWork_; }
};

} // namespace pinwheel::detail
