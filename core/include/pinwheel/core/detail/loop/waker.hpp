#pragma once

#include <pinwheel/core/detail/io/descriptor.hpp>

#include <atomic>

namespace pinwheel::detail {

/// Keeps a store from passing a later load, which no weaker fence does, even on x86.
inline void fullFence() noexcept { std::atomic_thread_fence(std::memory_order_seq_cst); }

/// Ends a reactor's sleep from another thread, at the cost of a system call only if it does sleep.
///
///     sleeper                     other thread
///     announceSleep()             publish the work
///     look for work once more     fullFence()
///     sleep on fd()               wake()
///
/// Each side stores, fences and loads, so at least one of them sees the other's store.
class Waker {
public:
    Waker();

    /// For an edge-triggered epoll; never read.
    [[nodiscard]] int fd() const noexcept { return eventFd_.get(); }

    void announceSleep() noexcept {
        asleep_.store(true, std::memory_order_relaxed);
        fullFence();
    }
    void announceAwake() noexcept { asleep_.store(false, std::memory_order_relaxed); }

    /// Any thread.
    void wake() noexcept {
        if (!asleep_.load(std::memory_order_relaxed)) return; // a load leaves the cache line shared
        const bool isFirstToWake = asleep_.exchange(false, std::memory_order_relaxed);
        if (isFirstToWake) signal();
    }

private:
    void signal() const noexcept;

    Descriptor eventFd_;
    /// Ordered by the fence in `announceSleep`, which pairs with the one before `wake`.
    std::atomic<bool> asleep_ = false;
};

} // namespace pinwheel::detail
