#pragma once

#include <pinwheel/core/delay_histogram.hpp>
#include <pinwheel/core/detail/diag/statistic.hpp>

#include <array>

namespace pinwheel::detail {

/// A DelayHistogram that one thread writes, and any thread reads.
class LiveHistogram {
public:
    /// Counts `waits` waits of this length.
    void add(Duration length, std::uint64_t waits = 1) noexcept;
    [[nodiscard]] DelayHistogram read() const noexcept;

private:
    RelaxedCounter sumNanoseconds_;
    std::array<RelaxedCounter, DelayHistogram::bucketCount> counts_;
};

} // namespace pinwheel::detail
