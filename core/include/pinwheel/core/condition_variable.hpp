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
} // namespace detail

/// As `std::condition_variable_any`, for fibers. First come, first served, with no spurious wake-ups.
/// Destroying it ends waits with `Error::Closed`. A lock must outlive the waits that use it.
///
/// `wait` waits, and has the lock again however it ends; the others never wait. One reactor's thread only.
class ConditionVariable {
public:
    template <detail::Lockable Lock>
    Result<void> wait(Lock& lock, Deadline deadline = {}) {
        detail::requireFiber("ConditionVariable::wait");
        threadChecker_.check("ConditionVariable");
        struct Relock {
            Lock& lock;
            ~Relock() {
                const CancelShield shield;
                lock.lock();
            }
        } const relock{lock};
        lock.unlock();
        return waiters_.wait(deadline, "ConditionVariable");
    }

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

    void notifyOne() noexcept {
        threadChecker_.check("ConditionVariable");
        if (!waiters_.empty()) waiters_.front().complete();
    }

    void notifyAll() noexcept {
        threadChecker_.check("ConditionVariable");
        waiters_.wakeAll();
    }

private:
    detail::WaitQueue waiters_;
    detail::ThreadChecker threadChecker_;
};

} // namespace pinwheel
