#pragma once

#include <pinwheel/core/detail/platform/platform.hpp>

#include <concepts>

namespace pinwheel::detail {

/// A `std::condition_variable` that blocks through the platform. It is for threads that are running no reactor, and its
/// deadlines are in `realNow()`'s time.
class ThreadCondition {
public:
    using Lock = std::unique_lock<std::mutex>;

    ThreadCondition() = default;
    /// `what` is shown as what a thread waits for.
    explicit ThreadCondition(const char* what) noexcept : what_{what} {}

    void notifyOne() noexcept { platform().unparkOne(place_); }
    void notifyAll() noexcept { platform().unparkAll(place_); }

    /// Gives `timed_out` if the deadline has passed already. Otherwise blocks once, and may return spuriously.
    [[nodiscard]] Result<void> waitOnce(Lock& lock, Deadline deadline) noexcept {
        if (!deadline.isNever() && deadline.when() <= realNow()) return failure(std::errc::timed_out);
        platform().park(place_, lock, deadline.when(), what_);
        return {};
    }

    /// Blocks until `condition` holds, or gives `timed_out`.
    template <std::predicate Condition>
    [[nodiscard]] Result<void> waitUntil(Lock& lock, Deadline deadline, Condition condition) {
        while (!condition()) PINWHEEL_TRY(waitOnce(lock, deadline));
        return {};
    }

    /// Blocks until `condition` holds.
    template <std::predicate Condition>
    void wait(Lock& lock, Condition condition) {
        while (!condition()) platform().park(place_, lock, Clock::time_point::max(), what_);
    }

private:
    std::condition_variable place_;
    const char* what_ = "another thread";
};

} // namespace pinwheel::detail
