#pragma once

#include <pinwheel/core/detail/sched/wait_set.hpp>

namespace pinwheel::detail {

/// The watches that wait for something that only one can take, such as a channel's value.
///
/// Waking all of them for each value would cost the square of their number. Waking one is not enough, since it need not
/// take the value. So one is told, and after its round it passes the offer on. The first that finds nothing ends that.
class WaitSetQueue : NonCopyable {
public:
    [[nodiscard]] bool empty() const noexcept { return waiting_.empty() && untold_.empty(); }

    /// There is something to take.
    void offer() noexcept {
        if (!empty()) [[unlikely]]
            startOffer();
    }

    /// There is something for all, such as a channel's end.
    void wakeAll() noexcept {
        untold_.wakeAll();
        waiting_.wakeAll();
    }

    /// For a `try...` call: as `detail::noteReadiness`. Not being ready shows that nothing is left for the others
    /// either.
    bool noteReadiness(bool ready) {
        if (!ready && !untold_.empty()) [[unlikely]]
            endOffer();
        return noteForCallerOnly(ready);
    }

    /// As `noteReadiness`, where others may want less than the caller does.
    bool noteForCallerOnly(bool ready) { return detail::noteReadiness(ready, waiting_); }

private:
    friend WaitSet;

    void startOffer() noexcept;
    void endOffer() noexcept;
    void tellNext() noexcept;

    WaitQueue untold_;  ///< They have waited since before the latest offer.
    WaitQueue waiting_; ///< They wait for the next one.
    List<WaitSet::Offer> told_;
};

} // namespace pinwheel::detail
