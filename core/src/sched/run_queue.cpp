#include <pinwheel/core/detail/sched/run_queue.hpp>

namespace pinwheel::detail {

void RunQueue::grow() {
    std::vector<Runnable*> larger(slots_.size() * 2);
    const std::size_t largerMask = larger.size() - 1;
    for (std::size_t position = head_; position != tail_; ++position)
        larger[position & largerMask] = slots_[position & mask_];
    slots_ = std::move(larger);
    mask_ = largerMask;
}

} // namespace pinwheel::detail
