#pragma once

#include <pinwheel/core/time.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace pinwheel {

/// A histogram of the lengths of waits. A plain value: no call waits, and any thread may use it.
struct DelayHistogram {
    static constexpr std::size_t bucketCount = 24; ///< The size of `counts`.
    /// A bucket counts the waits below its bound, and not below the one before: 1 us, 2 us, 4 us, and so on. The last
    /// bucket has no bound.
    [[nodiscard]] static constexpr Duration bound(std::size_t bucket) noexcept {
        return bucket + 1 < bucketCount ? Duration{Duration::rep{1000} << bucket} : Duration::max();
    }

    std::array<std::uint64_t, bucketCount> counts{}; ///< The waits in each bucket.
    std::uint64_t sumNanoseconds = 0;                ///< The length of all those waits together. It wraps at 2^64.

    /// How many waits there were.
    [[nodiscard]] std::uint64_t count() const noexcept;

    /// The delay that this share of the waits, from 0 to 1, stayed within: 0.99 gives the p99. It is interpolated
    /// within a bucket, and is zero if there were no waits. It is at most the last bound, 4.19 s.
    [[nodiscard]] Duration quantile(double share) const noexcept;
};

/// The waits between two readings of one histogram. Never waits; any thread.
[[nodiscard]] DelayHistogram operator-(DelayHistogram later, const DelayHistogram& earlier) noexcept;
/// The waits of both. Never waits; any thread.
[[nodiscard]] DelayHistogram operator+(DelayHistogram left, const DelayHistogram& right) noexcept;

} // namespace pinwheel
