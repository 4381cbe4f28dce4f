#pragma once

#include <pinwheel/core/detail/sched/wait_set_queue.hpp>

#include <cstddef>

namespace pinwheel {

/// Limits how many fibers do something at once. First come, first served: a large request is never overtaken.
/// Destroying it ends waits with `Error::Closed`.
///
/// Unless a call says otherwise it never waits. One reactor's thread only.
///
///     Semaphore uploads{4};
///     // On each of many fibers:
///     const std::lock_guard permit{uploads};
class Semaphore {
public:
    /// Starts with `permits` available.
    explicit Semaphore(std::size_t permits) noexcept : available_{permits} {}

    /// Takes `permits`, all at once. Waits until they are available, and may yield after taking them.
    Result<void> acquire(std::size_t permits = 1, Deadline deadline = {}) {
        const detail::MaybeYieldAfter fairness{"Semaphore::acquire", detail::Cost::Memory};
        return take(permits, deadline, "Semaphore");
    }
    /// Takes one permit. Waits.
    [[nodiscard]] Result<void> acquire(Deadline deadline) { return acquire(1, deadline); }

    /// Takes `permits`, or gives false for "would block".
    [[nodiscard]] bool tryAcquire(std::size_t permits = 1) {
        const bool anyWasFree = hasFreePermit();
        const bool taken = takeAtOnce(permits);
        // A permit that is too little for this caller may be enough for another.
        if (anyWasFree) return waitSets_.noteForCallerOnly(taken);
        return waitSets_.noteReadiness(taken);
    }

    /// Adds `permits`, and hands them to the fibers that have waited longest.
    void release(std::size_t permits = 1) noexcept {
        threadChecker_.check("Semaphore or a mutex");
        available_ += permits;
        if (!waiters_.empty() || !waitSets_.empty()) grant();
    }

    /// The permits that nobody holds.
    [[nodiscard]] std::size_t available() const noexcept { return available_; }
    /// Whether acquiring one permit would not wait.
    [[nodiscard]] bool isReadable() { return waitSets_.noteReadiness(hasFreePermit()); }

    /// Takes one permit, for `std::lock_guard`. Waits, and throws `std::system_error` if the semaphore is destroyed
    /// meanwhile.
    void lock() { requireLocked(acquire()); }
    /// Releases one permit.
    void unlock() noexcept { release(); }

private:
    friend class SharedMutex;
    struct Request;

    static void requireLocked(const Result<void>& locked) {
        if (!locked) throw std::system_error{locked.error(), "a lock was destroyed while a fiber waited for it"};
    }

    [[nodiscard]] bool hasFreePermit() const noexcept {
        threadChecker_.check("Semaphore or a mutex");
        return available_ != 0 && waiters_.empty();
    }
    [[nodiscard]] bool takeAtOnce(std::size_t permits) noexcept {
        threadChecker_.check("Semaphore or a mutex");
        if (permits > available_ || !waiters_.empty()) return false;
        available_ -= permits;
        return true;
    }
    [[nodiscard]] Result<void> take(std::size_t permits, Deadline deadline, const char* what) {
        const bool taken = takeAtOnce(permits);
        if (taken) return {};
        return waitInLine(permits, deadline, what);
    }
    [[nodiscard]] Result<void> waitInLine(std::size_t permits, Deadline deadline, const char* what);
    /// `waitInLine`, which no cancellation ends.
    [[nodiscard]] Result<void> waitForMutex(std::size_t permits, Deadline deadline);
    void grant() noexcept;

    std::size_t available_;
    detail::WaitQueue waiters_;     ///< Fibers, which are handed their permits.
    detail::WaitSetQueue waitSets_; ///< Tasks, which are only told to try again.
    detail::ThreadChecker threadChecker_;
};

} // namespace pinwheel
