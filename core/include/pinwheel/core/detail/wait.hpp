#pragma once

// The one wait primitive. Every lock, channel, socket and cross-shard call waits here, and nothing else deals with
// deadlines or cancellation.
//
// `Waiter::complete` alone decides a wait. A timer or a cancellation merely makes the fiber run, and the waiter stays
// in its queue until then. So a hand-over in between still counts, and nothing is lost or delivered twice.

#include <pinwheel/core/cancel.hpp>
#include <pinwheel/core/detail/scheduler.hpp>
#include <pinwheel/core/result.hpp>
#include <pinwheel/core/time.hpp>

namespace pinwheel::detail {

/// One fiber's or task's place in a queue. It lives with its owner, usually on the waiting stack.
class Waiter : public Link, Pinned {
public:
    /// For the current fiber.
    Waiter() noexcept : owner_{thisScheduler->current()} {}
    explicit Waiter(Runnable* owner) noexcept : owner_{owner} {}

    /// Makes this a further place for `leader`'s wait, which then ends when either is completed.
    void follow(Waiter& leader) noexcept { leader_ = &leader; }

    /// Ends the wait with success.
    void complete() noexcept {
        if (is_linked()) unlink();
        leader_->done_ = true;
        thisScheduler->wake(*leader_->owner_);
    }

    [[nodiscard]] bool done() const noexcept { return done_; }
    [[nodiscard]] const Waiter& leader() const noexcept { return *leader_; }
    void rearm() noexcept { done_ = false; }

private:
    Runnable* owner_;
    Waiter* leader_ = this;
    bool done_ = false;
};

[[nodiscard]] Result<void> waitInFull(Waiter& waiter, Deadline deadline, const char* what);

/// Parks the current fiber until `waiter` is completed. Gives `timed_out` or throws `Cancelled` only if it was not,
/// and then the waiter has left its queue. `what` is shown as what the fiber waits for.
[[nodiscard, gnu::always_inline]] inline Result<void> wait(Waiter& waiter, Deadline deadline, const char* what) {
    Scheduler& scheduler = *thisScheduler;
    FiberControl& self = *scheduler.current();
    self.waitingFor = what;
    if (deadline.isNever() && self.cancelledScopes == 0 && !waiter.done()) [[likely]] {
        scheduler.park();
        if (waiter.done()) [[likely]]
            return {};
    }
    return waitInFull(waiter, deadline, what);
}

/// `wait`, with no deadline and no cancellation.
void waitShielded(Waiter& waiter, const char* what) noexcept;

/// Waiters, first come first served. Destroying it completes those that remain.
class WaitQueue : Pinned {
public:
    WaitQueue() = default;
    ~WaitQueue() { wakeAll(); }

    [[nodiscard]] bool empty() const noexcept { return waiters_.empty(); }
    [[nodiscard]] Waiter& front() noexcept { return waiters_.front(); }
    [[nodiscard]] bool endsWithWaitOf(const Waiter& leader) const noexcept {
        return !empty() && &waiters_.back().leader() == &leader;
    }
    void push(Waiter& waiter) noexcept { waiters_.push_back(waiter); }

    void wakeAll() noexcept {
        while (!empty()) front().complete();
    }

    /// Queues the current fiber, and waits.
    [[nodiscard]] Result<void> wait(Deadline deadline, const char* what) {
        Waiter waiter;
        push(waiter);
        return detail::wait(waiter, deadline, what);
    }

private:
    List<Waiter> waiters_;
};

/// What an operation takes from a fiber's allowance.
enum class Cost : std::uint8_t { Memory = 1, SystemCall = 4 };

/// Lets others run, then throws if the fiber is cancelled.
void makeWay(Scheduler& scheduler);

/// The entry to an operation that may never need to wait. It yields once in a while, so that a fiber whose operations
/// always succeed starves nobody and can be cancelled. That happens before the operation, so no result is lost.
inline void beginOperation(const char* what, Cost cost) {
    Scheduler& scheduler = requireFiber(what);
    if (scheduler.spend(static_cast<int>(cost))) [[unlikely]]
        makeWay(scheduler);
}

} // namespace pinwheel::detail
