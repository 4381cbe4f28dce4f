#include <pinwheel/core/scheduling_group_stats.hpp>

#include <algorithm>
#include <numeric>

namespace pinwheel {

std::uint64_t RunQueueDelay::count() const noexcept {
    return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
}

Duration RunQueueDelay::quantile(double share) const noexcept {
    double rank = std::clamp(share, 0.0, 1.0) * static_cast<double>(count());
    Duration lower{};
    for (std::size_t bucket = 0; bucket + 1 < bucketCount; ++bucket) {
        const auto inBucket = static_cast<double>(counts[bucket]);
        if (inBucket != 0 && rank <= inBucket) {
            return lower + std::chrono::round<Duration>((bound(bucket) - lower) * (rank / inBucket));
        }
        rank -= inBucket;
        lower = bound(bucket);
    }
    return counts.back() != 0 ? lower : Duration::zero();
}

double SchedulingGroupStats::busyRatio() const noexcept {
    if (total <= Duration::zero()) return 0;
    return std::min(std::chrono::duration<double>{busy} / total, 1.0);
}

SchedulingGroupStats operator-(SchedulingGroupStats later, const SchedulingGroupStats& earlier) noexcept {
    later.busy -= std::min(later.busy, earlier.busy);
    later.total -= std::min(later.total, earlier.total);
    for (std::size_t bucket = 0; bucket < RunQueueDelay::bucketCount; ++bucket) {
        later.delay.counts[bucket] -= std::min(later.delay.counts[bucket], earlier.delay.counts[bucket]);
    }
    later.delay.sumNanoseconds -= earlier.delay.sumNanoseconds;
    return later;
}

SchedulingGroupStats operator+(SchedulingGroupStats left, const SchedulingGroupStats& right) noexcept {
    left.busy += right.busy;
    left.total += right.total;
    for (std::size_t bucket = 0; bucket < RunQueueDelay::bucketCount; ++bucket) {
        left.delay.counts[bucket] += right.delay.counts[bucket];
    }
    left.delay.sumNanoseconds += right.delay.sumNanoseconds;
    return left;
}

} // namespace pinwheel
