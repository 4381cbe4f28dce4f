#include <pinwheel/core/detail/sync/completion.hpp>

#include "loop/reactor_state.hpp"

namespace pinwheel::detail {

bool waitsAsFiber(const char* what) noexcept {
    if (!runsReactorNow()) return false;
    requireFiber(what);
    return true;
}

Completion::Completion(const char* what)
    : what_{what}, inbox_{waitsAsFiber(what) ? thisReactor->inboxOrThrow() : nullptr}, waiter_{currentFiberOrNull()} {}

void Completion::signal() noexcept {
    const std::shared_ptr<Inbox> inbox = inbox_; // a copy, since this object may be gone before `post` returns
    if (inbox) {
        (void)inbox->post(Inbox::Accepts::WakeUps, static_cast<InboxItem&>(*this)); // accepted while it has a fiber
        return;
    }
    const std::lock_guard lock{mutex_};
    signalled_ = true;
    changed_.notifyOne();
}

Result<void> Completion::wait(Deadline deadline) {
    if (inbox_) return detail::wait(waiter_, deadline, what_);
    std::unique_lock lock{mutex_};
    return changed_.waitUntil(lock, deadline, [this] { return signalled_; });
}

} // namespace pinwheel::detail
