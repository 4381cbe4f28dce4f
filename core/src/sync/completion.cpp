#include <pinwheel/core/detail/sync/completion.hpp>

#include "loop/loop.hpp"

namespace pinwheel::detail {

bool waitsAsFiber(const char* what) noexcept {
    if (thisLoop == nullptr || !thisLoop->running()) return false;
    requireFiber(what);
    return true;
}

Result<void> blockOn(std::condition_variable& changed, std::unique_lock<std::mutex>& lock, Deadline deadline) {
    const Clock::time_point time = Clock::now();
    if (deadline.when() <= time) return failure(std::errc::timed_out);
    // Built for an older C library, `wait_until` overflows on a far deadline, and returns at once.
    changed.wait_until(lock, std::min(deadline.when(), time + std::chrono::years{10}));
    return {};
}

Completion::Completion(const char* what)
    : what_{what}, inbox_{waitsAsFiber(what) ? sharedInbox() : nullptr},
      waiter_{inbox_ ? thisScheduler->current() : nullptr} {}

void Completion::signal() noexcept {
    if (const std::shared_ptr<Inbox> inbox = inbox_) { // a copy, as this may be gone before `post` returns
        (void)inbox->post(Inbox::Accepts::WakeUps, static_cast<InboxItem&>(*this));
        return;
    }
    const std::lock_guard lock{mutex_};
    signalled_ = true;
    changed_.notify_one();
}

Result<void> Completion::waitWhileWilling(Deadline deadline) {
    if (inbox_) return detail::wait(waiter_, deadline, what_);
    std::unique_lock lock{mutex_};
    while (!signalled_) {
        if (const Result<void> woken = blockOn(changed_, lock, deadline); !woken) return woken;
    }
    return {};
}

void Completion::wait() noexcept {
    if (inbox_) {
        waitShielded(waiter_, what_);
        return;
    }
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return signalled_; });
}

} // namespace pinwheel::detail
