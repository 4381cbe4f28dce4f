#pragma once

#include <pinwheel/core/detail/sched/wait.hpp>
#include <pinwheel/core/detail/time/timers.hpp>

namespace pinwheel::detail {

/// The fibers of one reactor that wait for a mutex. No cancellation ends such a wait, so a deadlock among them could
/// never be unwound. A simulation must unwind even that, and so it can make them fail. Its reactor's thread only.
class LockWaits final : TimerNode {
public:
    /// Lists a wait for as long as it lives.
    class Entry : public detail::Link, detail::NonCopyable {
    public:
        Entry(LockWaits& waits, Waiter& waiter) noexcept : waiter_{waiter} { waits.entries_.push_back(*this); }

    private:
        friend LockWaits;
        Waiter& waiter_;
        bool isDoomed_ = false;
    };

    /// If the oldest wait is still there after `patience`, it ends as if its mutex had been destroyed. Does nothing
    /// while an earlier call's time is running.
    void breakOldestAfter(Duration patience) noexcept {
        if (entries_.empty() || armed()) return;
        entries_.front().isDoomed_ = true;
        thisTimers->arm(*this, patience);
    }

private:
    void expire() noexcept override {
        if (entries_.empty()) return;
        Entry& oldest = entries_.front();
        if (oldest.isDoomed_ && !oldest.waiter_.done()) oldest.waiter_.orphan();
    }

    List<Entry> entries_;
};

} // namespace pinwheel::detail
