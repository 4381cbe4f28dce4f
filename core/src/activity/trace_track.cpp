#include <pinwheel/core/detail/activity/trace_track.hpp>

namespace pinwheel::detail {

bool TraceTrack::extend() noexcept {
    TraceMemory::Block* const block = dropped() == 0 ? memory_->take() : nullptr;
    if (block == nullptr) {
        dropped_.add();
        return false;
    }
    last_->next = block;
    last_ = block;
    usedOfLast_ = 0;
    return true;
}

} // namespace pinwheel::detail
