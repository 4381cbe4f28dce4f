#pragma once

#include <pinwheel/core/time.hpp>

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

namespace pinwheel::cli {

/// Counts durations to within 2%, in a fixed amount of memory.
class Latencies {
public:
    void add(Duration latency) noexcept {
        const auto nanoseconds = static_cast<std::uint64_t>(std::max<Duration::rep>(latency.count(), 0));
        const auto shift = static_cast<std::size_t>(std::bit_width(nanoseconds / (2 * steps)));
        ++counts_[shift * steps + (nanoseconds >> shift)];
    }
    [[nodiscard]] std::uint64_t count() const noexcept { return std::reduce(counts_.begin(), counts_.end()); }

    /// Zero if there are none.
    [[nodiscard]] Duration quantile(double share) const noexcept {
        double left = share * static_cast<double>(count());
        std::size_t index = 0;
        while ((left -= static_cast<double>(counts_[index])) > 0) ++index;
        const std::size_t shift = std::max<std::size_t>(index / steps, 1) - 1;
        return Duration{((2 * (index - shift * steps) + 1) << shift) / 2};
    }

    [[nodiscard]] friend Latencies operator+(Latencies left, const Latencies& right) {
        std::ranges::transform(left.counts_, right.counts_, left.counts_.begin(), std::plus{});
        return left;
    }

private:
    static constexpr std::size_t steps = 32; ///< In each doubling.
    std::vector<std::uint64_t> counts_ = std::vector<std::uint64_t>(64 * steps);
};

} // namespace pinwheel::cli
