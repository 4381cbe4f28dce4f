#include <pinwheel/core/detail/sched/run_queue.hpp>

namespace pinwheel::detail {

void RunQueue::grow() {
    std::vector<Runnable*> larger(slots_.size() * 2);
    const std::size_t count = size();
    for (std::size_t i = 0; i < count; ++i) larger[i] = &(*this)[i];
    slots_ = std::move(larger);
    mask_ = slots_.size() - 1;
    head_ = 0;
    tail_ = count;
}

} // namespace pinwheel::detail
