#pragma once

#include <pinwheel/core/detail/sched/wait_set.hpp>

namespace pinwheel::detail {

/// The wait sets that sleep on something that only one owner can take, such as a channel's value.
///
/// Waking all the sets for each value would cost the square of their number. Waking one is not enough, since its owner
/// need not take the value. So the queue offers the value to one set, which passes the offer on after its round. The
/// first owner that finds nothing ends the offer.
class WaitSetQueue : NonCopyable {
public:
    [[nodiscard]] bool empty() const noexcept { return waiting_.empty() && notYetOffered_.empty(); }

    /// There is something to take.
    void offer() noexcept {
        if (!empty()) [[unlikely]]
            startOffer();
    }

    /// There is something for all, such as a channel's end.
    void wakeAll() noexcept {
        notYetOffered_.wakeAll();
        waiting_.wakeAll();
    }

    /// For a `try...` call: as `detail::noteReadiness`. A caller that finds nothing shows that nothing is left for the
    /// others either, which ends the offer.
    bool noteReadiness(bool ready) {
        if (!ready && !notYetOffered_.empty()) [[unlikely]]
            endOffer();
        return noteForCallerOnly(ready);
    }

    /// As `noteReadiness`, for a caller that may want more than the others do. The offer goes on.
    bool noteForCallerOnly(bool ready) { return detail::noteReadiness(ready, waiting_); }

private:
    friend WaitSet;

    void startOffer() noexcept;
    void endOffer() noexcept;
    void offerToNext() noexcept;

    WaitQueue notYetOffered_;          ///< Sets that have slept since before the latest offer.
    WaitQueue waiting_;                ///< Sets that sleep until the next offer.
    List<WaitSet::Offer> outstanding_; ///< Sets that have the offer, and have yet to pass it on.
};

} // namespace pinwheel::detail
