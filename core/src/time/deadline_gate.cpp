#include "time/deadline_gate.hpp"

#include "loop/loop.hpp"

namespace pinwheel::detail {

void DeadlineTimer::expire() noexcept { thisLoop->deadlines().reach(*this); }

void DeadlineGate::reach(DeadlineTimer& timer) noexcept {
    behindNextMark_.push_back(timer); // first, since what arrives may destroy it
    if (!hasLooked_) idlers_.takeInArrivals();
    hasLooked_ = true;
    release();
}

void DeadlineGate::release() noexcept {
    while (holdsAny() && !idlers_.backlogRemains()) {
        behindMark_.clear_and_dispose([](DeadlineTimer* timer) { timer->timeOut(); });
        if (behindNextMark_.empty()) return;
        behindMark_.swap(behindNextMark_);
        idlers_.recordBacklog();
    }
}

} // namespace pinwheel::detail
