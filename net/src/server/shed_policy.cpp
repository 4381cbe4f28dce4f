#include "server/shed_policy.hpp"

#include <algorithm>

namespace pinwheel::detail {
namespace {

using std::chrono::milliseconds;

/// A request that has waited no longer than this has found no queue.
constexpr milliseconds negligibleWait{5};
/// While the queue stands, a request that has waited longer is refused.
constexpr milliseconds longestWaitServed{10};
/// One handler or pause adds no more to a queue's age, however long it is.
constexpr milliseconds longestStep{25};

/// Random arrivals keep a short queue going for 100 ms now and then, at 70% of capacity. So a short one must last
/// longer.
Duration ageAtWhichQueueStands(Duration delay) noexcept {
    constexpr milliseconds longDelay{40};
    return delay > longDelay ? milliseconds{100} : milliseconds{500};
}

} // namespace

bool ShedPolicy::refuses(Clock::time_point time, Duration waited) noexcept {
    const Duration step = time - lastRequest_;
    lastRequest_ = time;
    // Fibers that yield come back out of order, so the queue is measured by the newest request that has got through it.
    newestArrival_ = std::max(newestArrival_, time - waited);
    const Duration delay = time - newestArrival_;
    const bool cameAfterLastLeft = delay < step;
    if (delay <= negligibleWait || cameAfterLastLeft) {
        queue_ = {.peakDelay = delay};
        return false;
    }

    queue_.age += std::min<Duration>(step, longestStep);
    queue_.peakDelay = std::max(queue_.peakDelay - step / 10, delay);
    const bool isShrinking = delay < queue_.peakDelay;
    if (!isShrinking && queue_.age >= ageAtWhichQueueStands(delay)) queue_.stands = true;
    return queue_.stands && waited > longestWaitServed;
}

} // namespace pinwheel::detail
