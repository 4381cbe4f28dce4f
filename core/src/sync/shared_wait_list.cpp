#include <pinwheel/core/detail/sync/shared_wait_list.hpp>

#include "loop/reactor_state.hpp"

#include <algorithm>

namespace pinwheel::detail {
namespace {

bool isThisReactors(const Inbox& inbox) noexcept {
    return thisReactor != nullptr && thisReactor->inbox.get() == &inbox;
}

} // namespace

class SharedWaitList::SleepingThread final : public Sleeper {
public:
    explicit SleepingThread(const char* what) noexcept : changed_{what} {}

    void notify() noexcept override { changed_.notifyOne(); }
    [[nodiscard]] Result<void> wait(Lock& lock, Deadline deadline) { return changed_.waitOnce(lock, deadline); }

private:
    ThreadCondition changed_;
};

class SharedWaitList::SleepingFiber final : public Sleeper {
public:
    void notify() noexcept override {
        if (isThisReactors(inbox_)) {
            wakeUp_.run();
        } else {
            (void)inbox_.post(Inbox::Accepts::WakeUps, wakeUp_); // a reactor that has a fiber accepts those
        }
    }

    /// No other waiter hears of a change that this one was told of, so a notification beats a cancellation.
    [[nodiscard]] Result<void> wait(Lock& lock, Deadline deadline, const char* what) {
        lock.unlock();
        Result<void> woken;
        bool cancelled = false;
        try {
            woken = detail::wait(wakeUp_.waiter, deadline, what);
        } catch (const Cancelled&) {
            cancelled = true;
        }
        lock.lock();

        const bool notified = !is_linked();
        if (notified && !wakeUp_.waiter.done()) inbox_.withdraw(wakeUp_);
        if (cancelled && !notified) throw Cancelled{};
        return woken;
    }

private:
    struct WakeUp final : InboxItem {
        void run() noexcept override { waiter.complete(); }
        Waiter waiter;
    };

    Inbox& inbox_ = *thisReactor->inboxOrThrow();
    WakeUp wakeUp_;
};

/// One reactor's wait sets. Only that reactor touches their queue; the rest needs the mutex of the shared state.
class SharedWaitList::ReactorWaitSets final : public InboxItem {
public:
    ReactorWaitSets() = default;
    /// The handle that the sets sleep on may live on with new state, which they must ask.
    ~ReactorWaitSets() { queue_.wakeAll(); }

    [[nodiscard]] bool belongToThisReactor() const noexcept { return reactor_ == thisReactorSerial; }
    [[nodiscard]] bool reactorHasGone() const noexcept { return inbox_.expired(); }

    void noteWouldBlock() {
        wantOffer_ = true;
        queue_.noteReadiness(false);
    }

    /// An offer goes round until some set finds nothing. Until then, there is no need of another offer.
    void offer() noexcept {
        if (!wantOffer_) return;
        wantOffer_ = false;
        if (belongToThisReactor()) {
            queue_.offer();
            return;
        }
        const std::shared_ptr<Inbox> inbox = inbox_.lock();
        if (!inbox) return;
        const bool wasPosted = posted_.exchange(true, std::memory_order_acq_rel);
        if (wasPosted) return;
        (void)inbox->post(Inbox::Accepts::WakeUps, *this); // refused only once the wait sets have gone
    }

    /// An offer may be on its way to the sets, so their own reactor destroys them, after that offer.
    static void destroyOnTheirReactor(std::unique_ptr<ReactorWaitSets> sets) noexcept {
        if (sets->belongToThisReactor() && !sets->posted_.load(std::memory_order_relaxed)) return;
        const std::shared_ptr<Inbox> inbox = sets->inbox_.lock();
        if (!inbox) return;
        Destruction& destruction = sets->destruction_;
        destruction.owner = std::move(sets);
        const Result<void> posted = inbox->post(Inbox::Accepts::WakeUps, destruction);
        if (!posted) destruction.run();
    }

private:
    struct Destruction final : InboxItem {
        void run() noexcept override { const std::unique_ptr<ReactorWaitSets> last = std::move(owner); }
        std::unique_ptr<ReactorWaitSets> owner;
    };

    void run() noexcept override {
        posted_.exchange(false, std::memory_order_acq_rel);
        queue_.offer();
    }

    const ReactorSerial reactor_ = thisReactorSerial;
    const std::weak_ptr<Inbox> inbox_ = thisReactor->inboxOrThrow();
    WaitSetQueue queue_;
    bool wantOffer_ = false;
    /// Whether this item is in the inbox. Whoever sets the flag may use the item's link, until the reactor clears it.
    std::atomic<bool> posted_ = false;
    Destruction destruction_;
};

SharedWaitList::SharedWaitList() noexcept = default;

SharedWaitList::~SharedWaitList() {
    for (std::unique_ptr<ReactorWaitSets>& sets : waitSets_) ReactorWaitSets::destroyOnTheirReactor(std::move(sets));
}

void SharedWaitList::wakeOldest() noexcept {
    Sleeper& oldest = sleepers_.front();
    sleepers_.pop_front();
    oldest.notify();
}

void SharedWaitList::notifyOne() noexcept {
    if (!sleepers_.empty()) wakeOldest();
    for (const std::unique_ptr<ReactorWaitSets>& sets : waitSets_) sets->offer();
}

void SharedWaitList::notifyAll() noexcept {
    while (!sleepers_.empty()) wakeOldest();
    notifyOne(); // an offer reaches every wait set, as long as each finds something
}

SharedWaitList::ReactorWaitSets& SharedWaitList::waitSetsOfThisReactor() {
    const auto found = std::ranges::find_if(waitSets_, &ReactorWaitSets::belongToThisReactor);
    if (found != waitSets_.end()) return **found;
    std::erase_if(waitSets_, std::mem_fn(&ReactorWaitSets::reactorHasGone));
    waitSets_.push_back(std::make_unique<ReactorWaitSets>());
    return *waitSets_.back();
}

bool SharedWaitList::noteReadiness(bool ready) {
    if (ready) {
        noteReady();
    } else if (thisWaitSet != nullptr) {
        waitSetsOfThisReactor().noteWouldBlock();
    }
    return ready;
}

Result<void> SharedWaitList::waitOnce(Lock& lock, Deadline deadline, const char* what) {
    // A sleeper leaves the list as it goes out of scope, when the lock is held again.
    if (waitsAsFiber(what)) {
        SleepingFiber fiber;
        sleepers_.push_back(fiber);
        return fiber.wait(lock, deadline, what);
    }
    throwIfThreadIsCancelled();
    SleepingThread thread{what};
    sleepers_.push_back(thread);
    return thread.wait(lock, deadline);
}

} // namespace pinwheel::detail
