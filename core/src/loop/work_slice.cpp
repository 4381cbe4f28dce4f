#include <pinwheel/core/detail/loop/work_slice.hpp>

#include "loop/reactor_state.hpp"

namespace pinwheel::detail {

WorkSlice::WorkSlice() noexcept { thisReactor->steps.charge(Phase::Busy); }

bool WorkSlice::extend() noexcept {
    // The counter is read after 1, 4, 16 and 64 items: often enough for slow items, and next to free for quick ones.
    constexpr unsigned mostItems = 256;
    if (nextCheck_ < mostItems && !thisReactor->steps.sliceIsUsedUp()) {
        nextCheck_ *= 4;
        return true;
    }
    // The next `takeOne` then comes here again, and is refused too.
    taken_ = mostItems;
    nextCheck_ = mostItems;
    return false;
}

} // namespace pinwheel::detail
