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

    /// A notification beats a cancellation, or no other waiter would hear of the change.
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

/// One reactor's watches. Only that reactor touches their queue; the rest needs the mutex of the shared state.
class SharedWaitList::Watchers final : public InboxItem {
public:
    Watchers() = default;
    /// The handle that they watch may live on, with new state.
    ~Watchers() { queue_.wakeAll(); }

    [[nodiscard]] bool belongToThisReactor() const noexcept { return reactor_ == thisReactorSerial; }
    [[nodiscard]] bool reactorHasGone() const noexcept { return inbox_.expired(); }

    void noteWouldBlock() {
        wantOffer_ = true;
        queue_.noteReadiness(false);
    }

    /// An offer goes round until a watch finds nothing. Until then, there is no need of another.
    void offer() noexcept {
        if (!std::exchange(wantOffer_, false)) return;
        if (belongToThisReactor()) return queue_.offer();
        const std::shared_ptr<Inbox> inbox = inbox_.lock();
        if (!inbox || posted_.exchange(true, std::memory_order_acq_rel)) return;
        (void)inbox->post(Inbox::Accepts::WakeUps, *this); // refused only once the watches have gone
    }

    /// Has their own reactor destroy them, after any offer that is on its way.
    static void dismiss(std::unique_ptr<Watchers> watchers) noexcept {
        if (watchers->belongToThisReactor() && !watchers->posted_.load(std::memory_order_relaxed)) return;
        const std::shared_ptr<Inbox> inbox = watchers->inbox_.lock();
        if (!inbox) return;
        Dismissal& dismissal = watchers->dismissal_;
        dismissal.owner = std::move(watchers);
        if (!inbox->post(Inbox::Accepts::WakeUps, dismissal)) dismissal.run();
    }

private:
    struct Dismissal final : InboxItem {
        void run() noexcept override { const std::unique_ptr<Watchers> last = std::move(owner); }
        std::unique_ptr<Watchers> owner;
    };

    void run() noexcept override {
        posted_.exchange(false, std::memory_order_acq_rel);
        queue_.offer();
    }

    const ReactorSerial reactor_ = thisReactorSerial;
    const std::weak_ptr<Inbox> inbox_ = thisReactor->inboxOrThrow();
    WaitSetQueue queue_;
    bool wantOffer_ = false;
    /// Whether this is in the inbox. Whoever raises it may use the link; lowering it hands that back.
    std::atomic<bool> posted_ = false;
    Dismissal dismissal_;
};

SharedWaitList::SharedWaitList() noexcept = default;

SharedWaitList::~SharedWaitList() {
    for (std::unique_ptr<Watchers>& watchers : watchers_) Watchers::dismiss(std::move(watchers));
}

void SharedWaitList::wakeOldest() noexcept {
    Sleeper& oldest = sleepers_.front();
    sleepers_.pop_front();
    oldest.notify();
}

void SharedWaitList::notifyOne() noexcept {
    if (!sleepers_.empty()) wakeOldest();
    for (const std::unique_ptr<Watchers>& watchers : watchers_) watchers->offer();
}

void SharedWaitList::notifyAll() noexcept {
    while (!sleepers_.empty()) wakeOldest();
    notifyOne(); // an offer reaches every watch, if none finds it gone
}

SharedWaitList::Watchers& SharedWaitList::watchersOfThisReactor() {
    const auto found = std::ranges::find_if(watchers_, &Watchers::belongToThisReactor);
    if (found != watchers_.end()) return **found;
    std::erase_if(watchers_, std::mem_fn(&Watchers::reactorHasGone));
    return *watchers_.emplace_back(std::make_unique<Watchers>());
}

bool SharedWaitList::noteReadiness(bool ready) {
    if (ready) {
        noteReady();
    } else if (thisWaitSet != nullptr) {
        watchersOfThisReactor().noteWouldBlock();
    }
    return ready;
}

Result<void> SharedWaitList::waitOnce(Lock& lock, Deadline deadline, const char* what) {
    // Either leaves the list as it goes out of scope, with the lock held.
    if (waitsAsFiber(what)) {
        SleepingFiber fiber;
        sleepers_.push_back(fiber);
        return fiber.wait(lock, deadline, what);
    }
    SleepingThread thread;
    sleepers_.push_back(thread);
    return thread.wait(lock, deadline);
}

} // namespace pinwheel::detail
