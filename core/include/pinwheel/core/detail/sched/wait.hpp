#pragma once

// The one wait primitive. Every lock, channel, socket and operation waits here, and nothing else deals with
// deadlines or cancellation.
//
// The waiter alone decides a wait. A timer or a cancellation merely makes the fiber run, and the waiter stays in its
// queue until then. So a hand-over in between still counts, and nothing is lost or delivered twice.

#include <pinwheel/core/cancel.hpp>
#include <pinwheel/core/detail/sched/fairness.hpp>
#include <pinwheel/core/detail/sched/scheduler.hpp>
#include <pinwheel/core/result.hpp>
#include <pinwheel/core/time.hpp>

namespace pinwheel::detail {

/// One fiber's or task's place in a queue. A waiter lives with its owner, usually on the waiting stack.
class Waiter : public Link, NonCopyable {
public:
    /// For the current fiber.
    Waiter() noexcept : owner_{thisScheduler->current()} {}
    explicit Waiter(Runnable* owner) noexcept : owner_{owner} {}

    /// Makes this waiter a further place for `leader`'s wait, which then ends when either waiter is completed.
    void follow(Waiter& leader) noexcept { leader_ = &leader; }

    /// Ends the wait with success.
    void complete() noexcept {
        if (leader_->state_ != State::Orphaned) leader_->state_ = State::Completed;
        leave();
    }

    /// Ends the wait with `Error::Closed`: the object that was waited for is gone, and the owner must not touch it
    /// again.
    void orphan() noexcept {
        leader_->state_ = State::Orphaned;
        leave();
    }

    /// Whether the wait has ended, either way.
    [[nodiscard]] bool done() const noexcept { return state_ != State::Waiting; }
    [[nodiscard]] bool completed() const noexcept { return state_ == State::Completed; }
    [[nodiscard]] const Waiter& leader() const noexcept { return *leader_; }
    void rearm() noexcept { state_ = State::Waiting; }

private:
    enum class State : std::uint8_t { Waiting, Completed, Orphaned };

    void leave() noexcept {
        if (is_linked()) unlink();
        thisScheduler->wake(*leader_->owner_);
    }

    Runnable* owner_;
    Waiter* leader_ = this;
    State state_ = State::Waiting;
};

/// `wait`, for when there is a deadline or a cancelled scope, or the first park did not complete the waiter.
[[nodiscard]] Result<void> waitSlowPath(Waiter& waiter, Deadline deadline, const char* what);

/// Parks the current fiber until `waiter` is done. Gives `timed_out` or throws `Cancelled` only if the waiter was not
/// done, and then the waiter has left its queue. `what` is shown as what the fiber waits for.
[[nodiscard, gnu::always_inline]] inline Result<void> wait(Waiter& waiter, Deadline deadline, const char* what) {
    Scheduler& scheduler = *thisScheduler;
    FiberControl& self = *scheduler.current();
    self.waitingFor = what;
    if (deadline.isNever() && self.cancelledScopes == 0 && !waiter.done()) [[likely]] {
        scheduler.park();
        if (waiter.completed()) [[likely]]
            return {};
    }
    return waitSlowPath(waiter, deadline, what);
}

/// `wait`, with no deadline and no cancellation.
void waitShielded(Waiter& waiter, const char* what) noexcept;

/// Waiters, first come first served. Destroying the queue orphans the waiters that remain.
class WaitQueue : NonCopyable {
public:
    WaitQueue() = default;
    ~WaitQueue() {
        while (!empty()) front().orphan();
    }

    [[nodiscard]] bool empty() const noexcept { return waiters_.empty(); }
    [[nodiscard]] Waiter& front() noexcept { return waiters_.front(); }
    [[nodiscard]] bool endsWithWaitOf(const Waiter& leader) const noexcept {
        return !empty() && &waiters_.back().leader() == &leader;
    }
    void push(Waiter& waiter) noexcept { waiters_.push_back(waiter); }

    /// Moves all of `others` to the back of this queue.
    void append(WaitQueue& others) noexcept { waiters_.splice(waiters_.end(), others.waiters_); }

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

} // namespace pinwheel::detail
