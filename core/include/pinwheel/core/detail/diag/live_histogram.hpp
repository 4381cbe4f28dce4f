#pragma once

#include <pinwheel/core/delay_histogram.hpp>
#include <pinwheel/core/detail/diag/statistic.hpp>

#include <array>

namespace pinwheel::detail {

/// A DelayHistogram that one thread writes, and any thread reads.
class LiveHistogram {
public:
    /// Counts `waits` waits of this length.
    void add(Duration length, std::uint64_t waits = 1) noexcept {
        // The length comes from the counter, which is slow. The CPU can guess these branches and go on, while later
        // loads would wait for a computed index.
        std::size_t bucket = 0;
        while (bucket + 1 < counts_.size() && length >= DelayHistogram::bound(bucket)) ++bucket;
        counts_[bucket].add(waits);
        sumNanoseconds_.add(static_cast<std::uint64_t>(length.count()) * waits);
    }
    [[nodiscard]] DelayHistogram read() const noexcept;

private:
    RelaxedCounter sumNanoseconds_;
    std::array<RelaxedCounter, DelayHistogram::bucketCount> counts_;
};

} // namespace pinwheel::detail
