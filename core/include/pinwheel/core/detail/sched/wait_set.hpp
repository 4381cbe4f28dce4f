#pragma once

#include <pinwheel/core/detail/sched/wait.hpp>

#include <forward_list>

namespace pinwheel::detail {

class WaitSet;
class WaitSetQueue;

/// Null unless a round is being recorded.
extern thread_local constinit WaitSet* thisWaitSet [[gnu::tls_model("initial-exec")]];

/// Lets a task, or `waitAny`, sleep on exactly the sources that would block.
///
/// The owner makes one round of `try...` calls, such as a tick, and each source notes its answer here. The set joins a
/// source's queue at the moment that the source says "would block". So the owner does not miss a source that becomes
/// ready, or goes away, later in the same round.
class WaitSet : NonCopyable {
public:
    explicit WaitSet(Runnable* owner) noexcept : first_{owner, *this} {}
    ~WaitSet();

    /// While a Pause lives, no wait set records.
    class Pause : NonCopyable {
    public:
        Pause() noexcept : outer_{std::exchange(thisWaitSet, nullptr)} {}
        ~Pause() { thisWaitSet = outer_; }

    private:
        WaitSet* outer_;
    };

    /// Makes the set forget the last round, and record for as long as the Round lives. There must be no switch
    /// meanwhile.
    class Round : Pause {
    public:
        explicit Round(WaitSet& waitSet) noexcept;
        ~Round() { waitSet_.passOnOffer(); }

    private:
        WaitSet& waitSet_;
    };

    void noteReady() noexcept { sawReady_ = true; }
    void noteWouldBlock(WaitQueue& queue);

    /// Whether sources were used, and none was ready then or has become so.
    [[nodiscard]] bool shouldSleep() const noexcept { return first_.is_linked() && !first_.done() && !sawReady_; }

    /// Completed when any of the sources becomes ready.
    [[nodiscard]] Waiter& waiter() noexcept { return first_; }

private:
    friend WaitSetQueue;

    /// The set's place in one source's queue.
    struct Entry : Waiter {
        Entry(Runnable* owner, WaitSet& itsWaitSet) noexcept : Waiter{owner}, waitSet{itsWaitSet} {}
        WaitSet& waitSet;
    };

    /// While linked, a WaitSetQueue counts on this set to pass the queue's offer on.
    struct Offer : Link {
        WaitSetQueue* queue = nullptr;
    };

    void forget() noexcept;
    void passOnOffer() noexcept;

    Entry first_;
    std::forward_list<Entry> others_;
    std::forward_list<Entry> unused_; ///< From earlier rounds, so that a steady task allocates nothing.
    Offer offer_;
    bool sawReady_ = false;
};

/// Every `try...` call makes one of these two calls. A conformance test holds every source to that.
inline void noteReady() noexcept {
    if (thisWaitSet != nullptr) thisWaitSet->noteReady();
}
inline void noteWouldBlock(WaitQueue& queue) {
    if (thisWaitSet != nullptr) thisWaitSet->noteWouldBlock(queue);
}

/// Makes whichever of the two calls fits, and gives `ready` back.
inline bool noteReadiness(bool ready, WaitQueue& queue) {
    if (ready) {
        noteReady();
    } else {
        noteWouldBlock(queue);
    }
    return ready;
}

} // namespace pinwheel::detail
