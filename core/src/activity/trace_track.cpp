#include <pinwheel/core/detail/activity/trace_track.hpp>

#include <pinwheel/core/this_fiber.hpp>

namespace pinwheel::detail {

TraceMemory::TraceMemory(std::size_t blocks) {
    blocks_.reserve(blocks);
    while (blocks_.size() < blocks) {
        blocks_.emplace_back();
        if (currentFiberOrNull() != nullptr) maybeYield();
    }
}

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
