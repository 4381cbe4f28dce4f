#pragma once

#include <pinwheel/core/detail/sched/wait_set_queue.hpp>
#include <pinwheel/core/detail/sync/completion.hpp>

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace pinwheel::detail {

/// Whoever waits for a change to state that threads share: fibers and tasks of any reactors, and ordinary threads.
///
/// Every call needs the mutex of that state. Another reactor's fibers and tasks are woken through its inbox, with
/// items that they brought along, so a notification needs no memory.
class SharedWaitList : NonCopyable {
public:
    using Lock = std::unique_lock<std::mutex>;

    SharedWaitList() noexcept;
    ~SharedWaitList();

    /// For a change that only one can use: wakes the oldest waiter, and makes an offer to each reactor's wait sets.
    void notifyOne() noexcept;
    void notifyAll() noexcept;

    /// For a `try...` call: as `detail::noteReadiness`.
    bool noteReadiness(bool ready);

    /// Returns, with the lock, once `condition` holds. Parks a fiber, and blocks any other caller. A caller that then
    /// leaves the change unused must call `notifyOne`.
    template <std::predicate Condition>
    [[nodiscard]] Result<void> wait(Lock& lock, Condition condition, Deadline deadline, const char* what) {
        while (!condition()) {
            const Result<void> woken = waitOnce(lock, deadline, what);
            if (!woken && !condition()) return woken;
        }
        return {};
    }

private:
    /// A fiber or a thread that waits. It leaves the list when it is notified.
    class Sleeper : public Link {
    public:
        virtual void notify() noexcept = 0;

    protected:
        ~Sleeper() = default;
    };
    class SleepingFiber;
    class SleepingThread;
    class ReactorWaitSets;

    void wakeOldest() noexcept;
    [[nodiscard]] ReactorWaitSets& waitSetsOfThisReactor();
    [[nodiscard]] Result<void> waitOnce(Lock& lock, Deadline deadline, const char* what);

    List<Sleeper> sleepers_;
    std::vector<std::unique_ptr<ReactorWaitSets>> waitSets_;
};

/// `maybeYieldBefore`, for calls that ordinary threads may make too. It may yield, so call it before taking the
/// mutex.
inline void maybeYieldBeforeIfFiber(const char* what) {
    if (waitsAsFiber(what)) maybeYieldBefore(what, Cost::Memory);
}

/// A MaybeYieldAfter, for calls that ordinary threads may make too. Make it before taking the mutex.
class [[nodiscard]] MaybeYieldAfterIfFiber {
public:
    explicit MaybeYieldAfterIfFiber(const char* what) {
        if (waitsAsFiber(what)) fairness_.emplace(what, Cost::Memory);
    }

private:
    std::optional<MaybeYieldAfter> fairness_;
};

} // namespace pinwheel::detail
