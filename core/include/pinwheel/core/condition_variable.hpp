#pragma once

#include <pinwheel/core/detail/sched/wait.hpp>

#include <concepts>

namespace pinwheel {
namespace detail {

template <typename T>
concept Lockable = requires(T& lock) {
    lock.lock();
    lock.unlock();
};

template <Lockable Lock>
class RelockAtExit : NonCopyable {
public:
    explicit RelockAtExit(Lock& lock) noexcept : lock_{lock} {}
    ~RelockAtExit() {
        const CancelShield shield;
        lock_.lock();
    }

private:
    Lock& lock_;
};

} // namespace detail

/// As `std::condition_variable_any`, for fibers. First come, first served, with no spurious wake-ups.
/// Destroying it ends waits with `Error::Closed`. A lock must outlive the waits that use it.
///
/// `wait` waits, and has the lock again however it ends; the others never wait. One reactor's thread only.
///
///     std::unique_lock lock{mutex};
///     PINWHEEL_TRY(changed.wait(lock, [&] { return !queue.empty(); }, 1s));
class ConditionVariable {
public:
    /// Releases `lock`, and returns when this fiber is notified.
    template <detail::Lockable Lock>
    Result<void> wait(Lock& lock, Deadline deadline = {}) {
        detail::requireFiber("ConditionVariable::wait");
        threadChecker_.check("ConditionVariable");
        const detail::RelockAtExit<Lock> relock{lock};
        lock.unlock();
        return waiters_.wait(deadline, "ConditionVariable");
    }

    /// Returns when `condition` holds, which it asks with the lock held. A condition that holds at the deadline is no
    /// timeout.
    template <detail::Lockable Lock, std::predicate Condition>
    Result<void> wait(Lock& lock, Condition condition, Deadline deadline = {}) {
        detail::requireFiber("ConditionVariable::wait");
        while (!condition()) {
            const Result<void> woken = wait(lock, deadline);
            if (woken) continue;
            if (woken.error() == Error::Closed || !condition()) return woken;
        }
        return {};
    }

    /// Ends the oldest wait, if there is one.
    void notifyOne() noexcept {
        threadChecker_.check("ConditionVariable");
        if (!waiters_.empty()) waiters_.front().complete();
    }

    /// Ends all the present waits.
    void notifyAll() noexcept {
        threadChecker_.check("ConditionVariable");
        waiters_.wakeAll();
    }

private:
    detail::WaitQueue waiters_;
    detail::ThreadChecker threadChecker_;
};

} // namespace pinwheel
