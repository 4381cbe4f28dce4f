#include <pinwheel/core/scheduling_group_stats.hpp>

#include <algorithm>

namespace pinwheel {

double SchedulingGroupStats::busyRatio() const noexcept {
    if (total <= Duration::zero()) return 0;
    return std::min(std::chrono::duration<double>{busy} / total, 1.0);
}

SchedulingGroupStats operator-(SchedulingGroupStats later, const SchedulingGroupStats& earlier) noexcept {
    later.busy -= std::min(later.busy, earlier.busy);
    later.total -= std::min(later.total, earlier.total);
    later.delay = later.delay - earlier.delay;
    return later;
}

SchedulingGroupStats operator+(SchedulingGroupStats left, const SchedulingGroupStats& right) noexcept {
    left.busy += right.busy;
    left.total += right.total;
    left.delay = left.delay + right.delay;
    return left;
}

} // namespace pinwheel
