#pragma once

#include <pinwheel/core/detail/sync/shared_wait_list.hpp>

#include <mutex>

namespace pinwheel::detail::sim {

/// Tells fibers and threads that a simulated process or thread has ended. It waits and wakes through the platform, as
/// the user's code does, so no call may be made inside a KernelEntry.
class EndNotice {
public:
    void give() noexcept {
        const std::lock_guard lock{mutex_};
        isGiven_ = true;
        waiters_.notifyAll();
    }

    /// Parks a fiber, and blocks any other caller.
    [[nodiscard]] Result<void> wait(Deadline deadline, const char* what) {
        std::unique_lock lock{mutex_};
        return waiters_.wait(lock, [this] { return isGiven_; }, deadline, what);
    }

private:
    std::mutex mutex_;
    SharedWaitList waiters_;
    bool isGiven_ = false;
};

} // namespace pinwheel::detail::sim
