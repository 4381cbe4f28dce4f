#pragma once

#include <pinwheel/core/detail/sched/wait.hpp>

#include <forward_list>

namespace pinwheel::detail {

class Watch;
class WatchQueue;

/// Null unless a round is being recorded.
extern thread_local constinit Watch* thisWatch [[gnu::tls_model("initial-exec")]];

/// Records what the sources say during one round of `try...` calls, such as a tick, so that its owner can sleep on
/// exactly those that would block.
///
/// A source is joined the moment that it says so. One that becomes ready or goes away later in the same round is
/// therefore not missed.
class Watch : Pinned {
public:
    explicit Watch(Runnable* owner) noexcept : first_{owner, *this} {}
    ~Watch();

    /// Records nothing while it lives.
    class Pause : Pinned {
    public:
        Pause() noexcept : outer_{std::exchange(thisWatch, nullptr)} {}
        ~Pause() { thisWatch = outer_; }

    private:
        Watch* outer_;
    };

    /// Forgets the last round, and records while it lives. There must be no switch meanwhile.
    class Round : Pause {
    public:
        explicit Round(Watch& watch) noexcept;
        ~Round() { watch_.passOnOffer(); }

    private:
        Watch& watch_;
    };

    void noteReady() noexcept { sawReady_ = true; }
    void noteWouldBlock(WaitQueue& queue);

    /// Whether sources were used, and none was ready then or has become so.
    [[nodiscard]] bool shouldSleep() const noexcept { return first_.is_linked() && !first_.done() && !sawReady_; }

    /// Completed when any of the sources is.
    [[nodiscard]] Waiter& waiter() noexcept { return first_; }

private:
    friend WatchQueue;

    /// Its place in one source's queue.
    struct Place : Waiter {
        Place(Runnable* owner, Watch& itsWatch) noexcept : Waiter{owner}, watch{itsWatch} {}
        Watch& watch;
    };

    /// While linked, a WatchQueue counts on this watch to pass its offer on.
    struct Offer : Link {
        WatchQueue* queue = nullptr;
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
    if (thisWatch != nullptr) thisWatch->noteReady();
}
inline void noteWouldBlock(WaitQueue& queue) {
    if (thisWatch != nullptr) thisWatch->noteWouldBlock(queue);
}

/// Notes either, and gives `ready`.
inline bool note(bool ready, WaitQueue& queue) {
    ready ? noteReady() : noteWouldBlock(queue);
    return ready;
}

} // namespace pinwheel::detail
