#include <pinwheel/core/delay_histogram.hpp>

#include <pinwheel/core/detail/diag/live_histogram.hpp>

#include <algorithm>
#include <numeric>

namespace pinwheel {

std::uint64_t DelayHistogram::count() const noexcept {
    return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
}

Duration DelayHistogram::quantile(double share) const noexcept {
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

DelayHistogram operator-(DelayHistogram later, const DelayHistogram& earlier) noexcept {
    for (std::size_t bucket = 0; bucket < DelayHistogram::bucketCount; ++bucket) {
        later.counts[bucket] -= std::min(later.counts[bucket], earlier.counts[bucket]);
    }
    later.sumNanoseconds -= earlier.sumNanoseconds;
    return later;
}

DelayHistogram operator+(DelayHistogram left, const DelayHistogram& right) noexcept {
    for (std::size_t bucket = 0; bucket < DelayHistogram::bucketCount; ++bucket) {
        left.counts[bucket] += right.counts[bucket];
    }
    left.sumNanoseconds += right.sumNanoseconds;
    return left;
}

DelayHistogram detail::LiveHistogram::read() const noexcept {
    DelayHistogram histogram{.sumNanoseconds = sumNanoseconds_.get()};
    std::ranges::transform(counts_, histogram.counts.begin(), &RelaxedCounter::get);
    return histogram;
}

} // namespace pinwheel
