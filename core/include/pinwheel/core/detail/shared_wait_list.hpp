#pragma once

#include <pinwheel/core/detail/completion.hpp>
#include <pinwheel/core/detail/watch.hpp>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

namespace pinwheel::detail {

/// Whoever waits for a change to state that threads share: fibers and tasks of any reactors, and ordinary threads.
///
/// Every call needs the mutex of that state. Each reactor's waiters are in a queue that only it touches; another thread
/// has it wake them through its inbox.
class SharedWaitList : Pinned {
public:
    using Lock = std::unique_lock<std::mutex>;

    SharedWaitList() = default;
    ~SharedWaitList() { notifyAll(); }

    void notifyAll() noexcept;

    /// For a `try...` call: as `detail::note`.
    bool note(bool ready);

    /// Returns, with the lock, once `condition` holds. Parks a fiber, and blocks any other caller. A fiber must have
    /// passed `beginSharedOperation`.
    template <std::predicate Condition>
    [[nodiscard]] Result<void> wait(Lock& lock, Condition condition, Deadline deadline, const char* what) {
        while (!condition()) {
            if (const Result<void> woken = waitOnce(lock, deadline, what); !woken && !condition()) return woken;
        }
        return {};
    }

private:
    struct Party {
        std::shared_ptr<Inbox> inbox;
        std::shared_ptr<WaitQueue> queue;
    };

    [[nodiscard]] WaitQueue& queueOfThisReactor();
    [[nodiscard]] Result<void> waitOnce(Lock& lock, Deadline deadline, const char* what);

    std::vector<Party> parties_;
    std::condition_variable threads_;
};

/// `beginOperation`, for calls that ordinary threads may make too. Call it before taking the mutex, since it may yield.
inline void beginSharedOperation(const char* what) {
    if (waitsAsFiber(what)) beginOperation(what, Cost::Memory);
}

} // namespace pinwheel::detail
