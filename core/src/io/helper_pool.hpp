#pragma once

#include "io/helper_queue.hpp"

#include <pinwheel/core/config.hpp>
#include <pinwheel/core/detail/non_copyable.hpp>
#include <pinwheel/core/detail/platform/threads.hpp>

#include <memory>
#include <vector>

namespace pinwheel::detail {

/// One reactor's threads for one kind of blocking work. HelperQueue has the order. Its calls are for that reactor's
/// thread.
class HelperPool : NonCopyable {
public:
    using Work = HelperQueue::Work;

    HelperPool(const Config& config, const char* threadName) noexcept : config_{config}, threadName_{threadName} {}
    /// Drops the work that has not started, and waits for the threads that have not been abandoned.
    ~HelperPool();

    /// The work belongs to the caller's scheduling group. Throws `std::system_error` if there is no thread and none
    /// will start.
    HelperTicket submit(Work work);

    /// False if the work has started.
    [[nodiscard]] bool withdraw(HelperTicket ticket) noexcept;

    /// If any work is under way, lets the threads finish it by themselves. That work must own all that it uses.
    void abandonIfBusy() noexcept;

private:
    struct Shared;

    void addThread();

    const Config& config_;
    const char* threadName_;
    std::vector<Thread> threads_;
    std::shared_ptr<Shared> shared_; ///< With the threads. Null until the first work.
};

/// Returns when `work` has run, or has been withdrawn unstarted at the deadline or on cancellation. `what` is shown as
/// what the fiber waits for. Waits; fibers only.
[[nodiscard]] Result<void> runInPool(HelperPool& pool, HelperPool::Work work, Deadline deadline, const char* what);

} // namespace pinwheel::detail
