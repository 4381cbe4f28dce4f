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
Duration ageAtWhichQueueStands(Duration waited) noexcept {
    constexpr milliseconds longWait{40};
    return waited > longWait ? milliseconds{100} : milliseconds{500};
}

} // namespace

bool ShedPolicy::refuses(Clock::time_point time, Duration waited) noexcept {
    const Duration step = time - lastRequest_;
    lastRequest_ = time;
    const bool cameAfterLastLeft = waited < step;
    if (waited <= negligibleWait || cameAfterLastLeft) {
        queue_ = {.peakWait = waited};
        return false;
    }

    queue_.age += std::min<Duration>(step, longestStep);
    queue_.peakWait = std::max(queue_.peakWait - step / 10, waited);
    const bool isShrinking = waited < queue_.peakWait;
    if (!isShrinking && queue_.age >= ageAtWhichQueueStands(waited)) queue_.stands = true;
    return queue_.stands && waited > longestWaitServed;
}

} // namespace pinwheel::detail
