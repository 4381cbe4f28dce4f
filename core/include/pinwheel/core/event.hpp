#pragma once

#include <pinwheel/core/detail/io/readiness.hpp>

#include <cstddef>

namespace pinwheel {

/// A flag that fibers can wait for, and tasks can use as a source. Destroying it ends waits with `Error::Closed`.
///
/// `wait` waits; the others never do. One reactor's thread only.
///
///     Event loaded;
///     Fiber<void> loader = spawn([&] { load(); loaded.set(); });
///     PINWHEEL_TRY(loaded.wait(5s));
class Event {
public:
    /// Sets the flag. That ends the present waits, even if `reset` follows at once.
    void set() noexcept { checked().set(); }
    /// Clears the flag, so that later waits wait.
    void reset() noexcept { checked().ready = false; }

    /// Returns once the flag is set.
    Result<void> wait(Deadline deadline = {}) {
        const detail::MaybeYieldAfter fairness{"Event::wait", detail::Cost::Memory};
        if (checked().ready) return {};
        return state_.waiters.wait(deadline, "Event or Latch");
    }

    /// Whether the flag is set; false is "would block".
    [[nodiscard]] bool tryWait() const { return detail::noteReadiness(checked().ready, state_.waiters); }
    /// The same as `tryWait`, for `waitAny`.
    [[nodiscard]] bool isReadable() const { return tryWait(); }

private:
    [[nodiscard]] detail::Readiness& checked() const noexcept {
        threadChecker_.check("Event or Latch");
        return state_;
    }

    mutable detail::Readiness state_;
    detail::ThreadChecker threadChecker_;
};

/// An Event that is set when a count reaches zero.
///
/// `wait` waits; the others never do. One reactor's thread only.
class Latch : Event {
public:
    /// A latch with a count of zero is open from the start.
    explicit Latch(std::size_t count) noexcept : left_{count} {
        if (count == 0) set();
    }

    /// Lowers the count, and ends all waits when it reaches zero. Going below zero stops the program.
    void countDown(std::size_t by = 1) noexcept {
        if (by > left_) detail::misuse("Latch::countDown", "was called more often than the count allows");
        left_ -= by;
        if (left_ == 0) {
            set();
        } else {
            reset(); // changes nothing, but checks the thread
        }
    }

    using Event::isReadable;
    using Event::tryWait;
    using Event::wait;

private:
    std::size_t left_;
};

} // namespace pinwheel
