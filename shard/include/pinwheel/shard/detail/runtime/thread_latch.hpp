#pragma once

#include <pinwheel/core/detail/host.hpp>

#include <cstddef>
#include <mutex>

namespace pinwheel::detail {

/// A `std::latch` that blocks through the platform. A waiter may destroy it as soon as `wait` returns. Any thread.
class ThreadLatch : NonCopyable {
public:
    explicit ThreadLatch(std::size_t count) noexcept : count_{count} {}

    void countDown(std::size_t by = 1) noexcept {
        const std::lock_guard lock{mutex_};
        count_ -= by;
        if (count_ == 0) opened_.notifyAll();
    }

    /// Blocks the thread until the count is zero.
    void wait() noexcept {
        std::unique_lock lock{mutex_};
        opened_.wait(lock, [this] { return count_ == 0; });
    }

private:
    std::mutex mutex_;
    ThreadCondition opened_;
    std::size_t count_;
};

} // namespace pinwheel::detail
