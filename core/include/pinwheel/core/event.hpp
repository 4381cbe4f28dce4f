#pragma once

#include <pinwheel/core/detail/io/readiness.hpp>

#include <cstddef>

namespace pinwheel {

/// A flag that fibers can wait for, and tasks can use as a source. Destroying it ends waits with `Error::Closed`.
///
/// `wait` waits; the others never do. One reactor's thread only.
class Event {
public:
    /// Ends the present waits, even if `reset` follows at once.
    void set() noexcept { checked().set(); }
    void reset() noexcept { checked().ready = false; }

    Result<void> wait(Deadline deadline = {}) {
        const detail::MaybeYieldAfter fairness{"Event::wait", detail::Cost::Memory};
        return checked().ready ? Result<void>{} : state_.waiters.wait(deadline, "Event or Latch");
    }

    /// Whether it is set; false is "would block".
    [[nodiscard]] bool tryWait() const { return detail::noteReadiness(checked().ready, state_.waiters); }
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
    explicit Latch(std::size_t count) noexcept : left_{count} {
        if (count == 0) set();
    }

    void countDown(std::size_t by = 1) noexcept {
        if (by > left_) detail::misuse("Latch::countDown", "was called more often than the count allows");
        left_ -= by;
        left_ == 0 ? set() : reset();
    }

    using Event::isReadable;
    using Event::tryWait;
    using Event::wait;

private:
    std::size_t left_;
};

} // namespace pinwheel
