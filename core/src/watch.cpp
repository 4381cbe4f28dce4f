#include <pinwheel/core/detail/watch.hpp>

namespace pinwheel::detail {

thread_local constinit Watch* thisWatch = nullptr;

Watch::Round::Round(Watch& watch) noexcept {
    watch.forget();
    thisWatch = &watch;
}

void Watch::forget() noexcept {
    first_.unlink();
    first_.rearm();
    for (Waiter& other : others_) other.unlink();
    spare_.splice_after(spare_.before_begin(), others_);
    sawReady_ = false;
}

void Watch::noteWouldBlock(WaitQueue& queue) {
    if (first_.done() || queue.endsWithWaitOf(first_)) return;
    if (!first_.is_linked()) {
        queue.push(first_);
        return;
    }
    if (spare_.empty()) spare_.emplace_front(nullptr).follow(first_);
    others_.splice_after(others_.before_begin(), spare_, spare_.before_begin());
    queue.push(others_.front());
}

} // namespace pinwheel::detail
