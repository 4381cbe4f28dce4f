#pragma once

#include <pinwheel/core/result.hpp>
#include <pinwheel/core/time.hpp>

#include <memory>
#include <optional>

namespace pinwheel {

/// Time as a source, for a task or for `waitAny`.
///
/// Unless a call says otherwise it never waits. Its reactor's thread only.
///
///     Timer heartbeat = Timer::every(1s);
///     const std::size_t ready = PINWHEEL_TRY(waitAny({stream, heartbeat}));
class Timer {
public:
    /// Fires once, and is then closed.
    [[nodiscard]] static Timer once(Deadline when);
    /// Fires every `period` from now, without drift. Firings that nobody has received merge into one. Throws
    /// `std::invalid_argument` unless the period is positive.
    [[nodiscard]] static Timer every(Duration period);

    /// Takes over the timer. The other object may then only be assigned to or destroyed.
    Timer(Timer&&) noexcept;
    /// Replaces the timer. Fibers that were waiting then wait for the new one.
    Timer& operator=(Timer&&) noexcept;
    ~Timer();

    /// The time at which the timer last fired, or `Error::Closed`. Waits.
    [[nodiscard]] Result<Clock::time_point> receive(Deadline deadline = {});
    /// Gives nothing for "would block".
    [[nodiscard]] Result<std::optional<Clock::time_point>> tryReceive();

    /// Whether a receive would not wait.
    [[nodiscard]] bool isReadable() const;

    /// Stops the timer, and ends all waits with `Error::Closed`.
    void close() noexcept;

private:
    struct State;
    Timer();
    std::unique_ptr<State> state_;
};

} // namespace pinwheel
