#pragma once

#include <pinwheel/core/detail/sched/wait.hpp>

#include <forward_list>

namespace pinwheel::detail {

class WaitSet;
class WaitSetQueue;

/// Null unless a round is being recorded.
extern thread_local constinit WaitSet* thisWaitSet [[gnu::tls_model("initial-exec")]];

/// Records what the sources say during one round of `try...` calls, such as a tick, so that its owner can sleep on
/// exactly those that would block.
///
/// A source is joined the moment that it says so. One that becomes ready or goes away later in the same round is
/// therefore not missed.
class WaitSet : NonCopyable {
public:
    explicit WaitSet(Runnable* owner) noexcept : first_{owner, *this} {}
    ~WaitSet();

    /// Records nothing while it lives.
    class Pause : NonCopyable {
    public:
        Pause() noexcept : outer_{std::exchange(thisWaitSet, nullptr)} {}
        ~Pause() { thisWaitSet = outer_; }

    private:
        WaitSet* outer_;
    };

    /// Forgets the last round, and records while it lives. There must be no switch meanwhile.
    class Round : Pause {
    public:
        explicit Round(WaitSet& watch) noexcept;
        ~Round() { watch_.passOnOffer(); }

    private:
        WaitSet& watch_;
    };

    void noteReady() noexcept { sawReady_ = true; }
    void noteWouldBlock(WaitQueue& queue);

    /// Whether sources were used, and none was ready then or has become so.
    [[nodiscard]] bool shouldSleep() const noexcept { return first_.is_linked() && !first_.done() && !sawReady_; }

    /// Completed when any of the sources is.
    [[nodiscard]] Waiter& waiter() noexcept { return first_; }

private:
    friend WaitSetQueue;

    /// Its place in one source's queue.
    struct Place : Waiter {
        Place(Runnable* owner, WaitSet& itsWatch) noexcept : Waiter{owner}, watch{itsWatch} {}
        WaitSet& watch;
    };

    /// While linked, a WaitSetQueue counts on this watch to pass its offer on.
    struct Offer : Link {
        WaitSetQueue* queue = nullptr;
    };

    void forget() noexcept;
    void passOnOffer() noexcept;

    Place first_;
    std::forward_list<Place> others_;
    std::forward_list<Place> spare_; ///< From earlier rounds, so that a steady task allocates nothing.
    Offer offer_;
    bool sawReady_ = false;
};

/// Every `try...` call makes one of these two.
inline void noteReady() noexcept {
    if (thisWaitSet != nullptr) thisWaitSet->noteReady();
}
inline void noteWouldBlock(WaitQueue& queue) {
    if (thisWaitSet != nullptr) thisWaitSet->noteWouldBlock(queue);
}

/// Notes either, and gives `ready`.
inline bool noteReadiness(bool ready, WaitQueue& queue) {
    ready ? noteReady() : noteWouldBlock(queue);
    return ready;
}

} // namespace pinwheel::detail
