#pragma once

#include <pinwheel/core/time.hpp>

#include <algorithm>
#include <cstdint>

namespace pinwheel {

/// Time that moves only when told to, so that a test of an hour's timeout takes a millisecond.
///
/// Give the clock's address to `Config::clock`. The clock must outlive the reactor, and serves one reactor at a time: a
/// second reactor refuses to start. No call waits. Reactor's thread only.
///
///     ManualClock clock{ManualClock::Mode::SkipWhenIdle};
///     Reactor{{.clock = &clock}}.run([] { sleepFor(1h); }); // returns at once
class ManualClock {
public:
    /// What moves the time.
    enum class Mode : std::uint8_t {
        /// Only `advance` moves the time.
        ByHand,
        /// Also, the time jumps to the nearest timer whenever the reactor has nothing to do, and no other thread is
        /// working for it, as one is during an offload, a file call or a look-up.
        SkipWhenIdle,
    };

    /// The time starts at the epoch of `Clock`.
    explicit ManualClock(Mode mode = Mode::ByHand) noexcept : mode_{mode} {}

    /// The time, which is also what `pinwheel::now()` gives on the clock's reactor.
    [[nodiscard]] Clock::time_point now() const noexcept { return now_; }
    /// As given to the constructor.
    [[nodiscard]] Mode mode() const noexcept { return mode_; }

    /// Moves forward, never back. Timers that become due fire on the reactor's next turn.
    void advance(Duration by) noexcept { now_ = detail::saturatingAdd(now_, std::max(by, Duration::zero())); }

private:
    Clock::time_point now_;
    Mode mode_;
};

} // namespace pinwheel
