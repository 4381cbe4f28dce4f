#pragma once

#include <pinwheel/core/result.hpp>
#include <pinwheel/core/time.hpp>

#include <memory>
#include <optional>

namespace pinwheel {

/// Time as a source, for a task or for `waitAny`.
///
/// Unless a call says otherwise it never waits. Its reactor's thread only.
class Timer {
public:
    /// Fires once, and is then closed.
    [[nodiscard]] static Timer once(Deadline when);
    /// Fires every `period` from now, without drift. Beats that nobody has received merge into one. Throws
    /// `std::invalid_argument` unless the period is positive.
    [[nodiscard]] static Timer every(Duration period);

    Timer(Timer&&) noexcept;
    Timer& operator=(Timer&&) noexcept;
    ~Timer();

    /// The time at which it last fired, or `Error::Closed`. Waits.
    [[nodiscard]] Result<Clock::time_point> receive(Deadline deadline = {});
    /// Gives nothing for "would block".
    [[nodiscard]] Result<std::optional<Clock::time_point>> tryReceive();

    [[nodiscard]] bool isReadable() const;

    /// Stops it, and ends all waits with `Error::Closed`.
    void close() noexcept;

private:
    struct State;
    Timer();
    std::unique_ptr<State> state_;
};

} // namespace pinwheel
