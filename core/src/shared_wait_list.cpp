#include <pinwheel/core/detail/shared_wait_list.hpp>

#include "loop.hpp"

#include <algorithm>

namespace pinwheel::detail {

void SharedWaitList::notifyAll() noexcept {
    for (Party& party : parties_) {
        if (thisLoop != nullptr && thisLoop->inbox() == party.inbox) {
            party.queue->wakeAll();
        } else {
            // Refused only once that reactor has gone, and its waiters with it.
            (void)party.inbox->post(Inbox::Accepts::WakeUps, [queue = std::move(party.queue)] { queue->wakeAll(); });
        }
    }
    parties_.clear();
    threads_.notify_all();
}

WaitQueue& SharedWaitList::queueOfThisReactor() {
    const std::shared_ptr<Inbox>& inbox = sharedInbox();
    const auto found = std::ranges::find(parties_, inbox, &Party::inbox);
    return found != parties_.end() ? *found->queue : *parties_.emplace_back(inbox, std::make_shared<WaitQueue>()).queue;
}

bool SharedWaitList::note(bool ready) {
    if (ready) {
        noteReady();
    } else if (thisWatch != nullptr) {
        noteWouldBlock(queueOfThisReactor());
    }
    return ready;
}

Result<void> SharedWaitList::waitOnce(Lock& lock, Deadline deadline, const char* what) {
    if (!waitsAsFiber(what)) return blockOn(threads_, lock, deadline);
    Waiter waiter;
    queueOfThisReactor().push(waiter);
    lock.unlock();
    const Result<void> woken = detail::wait(waiter, deadline, what);
    lock.lock();
    return woken;
}

} // namespace pinwheel::detail
