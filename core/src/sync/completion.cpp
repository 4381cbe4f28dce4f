#include <pinwheel/core/detail/sync/completion.hpp>

#include "loop/loop.hpp"

namespace pinwheel::detail {

bool waitsAsFiber(const char* what) noexcept {
    if (thisLoop == nullptr || !thisLoop->running()) return false;
    requireFiber(what);
    return true;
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
    changed_.notifyOne();
}

Result<void> Completion::waitWhileWilling(Deadline deadline) {
    if (inbox_) return detail::wait(waiter_, deadline, what_);
    std::unique_lock lock{mutex_};
    return changed_.waitUntil(lock, deadline, [this] { return signalled_; });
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
