#include <pinwheel/core/detail/loop/work_slice.hpp>

#include "loop/reactor_state.hpp"

#include <algorithm>

namespace pinwheel::detail {

bool WorkSlice::extend() noexcept {
    // The counter is read after 1, 4, 16 and 64 items: often enough for slow items, and next to free for quick ones.
    // That can overrun the slice fourfold, which is too long for another group to wait, so then the checks come closer.
    constexpr unsigned mostItems = 256;
    if (nextCheck_ < mostItems) {
        const Cycles used = thisReactor->steps.stepLength();
        const Cycles slice = thisReactor->steps.slice();
        if (used < slice) {
            const bool nearsEnd = 4 * used >= slice && thisReactor->preemption.hasRivals();
            nextCheck_ = nearsEnd ? nextCheck_ + nextCheck_ / 2 + 1 : nextCheck_ * 4;
            nextCheck_ = std::min(nextCheck_, mostItems);
            return true;
        }
    }
    // The next `takeOne` then comes here again, and is refused too.
    taken_ = mostItems;
    nextCheck_ = mostItems;
    return false;
}

} // namespace pinwheel::detail
