#pragma once

#include <pinwheel/core/time.hpp>

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

namespace pinwheel::cli {

/// A run makes too many requests to keep each one's latency, so this histogram counts them to within 2%, in a fixed
/// amount of memory.
class Latencies {
public:
    void add(Duration latency) noexcept {
        const auto nanoseconds = static_cast<std::uint64_t>(std::max<Duration::rep>(latency.count(), 0));
        const auto shift = static_cast<std::size_t>(std::bit_width(nanoseconds / (2 * bucketsPerDoubling)));
        ++counts_[shift * bucketsPerDoubling + (nanoseconds >> shift)];
    }
    [[nodiscard]] std::uint64_t count() const noexcept { return std::reduce(counts_.begin(), counts_.end()); }

    /// The latency that `share` of all were within, such as 0.99. Zero if none was added.
    [[nodiscard]] Duration quantile(double share) const noexcept {
        const double rank = share * static_cast<double>(count());
        std::size_t index = 0;
        std::uint64_t counted = counts_[0];
        while (static_cast<double>(counted) < rank) {
            ++index;
            counted += counts_[index];
        }
        // The middle of that bucket.
        const std::size_t shift = std::max<std::size_t>(index / bucketsPerDoubling, 1) - 1;
        return Duration{((2 * (index - shift * bucketsPerDoubling) + 1) << shift) / 2};
    }

    [[nodiscard]] friend Latencies operator+(Latencies left, const Latencies& right) {
        std::ranges::transform(left.counts_, right.counts_, left.counts_.begin(), std::plus{});
        return left;
    }

private:
    static constexpr std::size_t bucketsPerDoubling = 32;
    std::vector<std::uint64_t> counts_ = std::vector<std::uint64_t>(64 * bucketsPerDoubling);
};

} // namespace pinwheel::cli
