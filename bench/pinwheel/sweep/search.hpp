#pragma once

#include "step.hpp"

#include <map>
#include <optional>

namespace pinwheel::cli::sweep {

struct SearchOptions {
    Duration p99Limit{};
    Duration stepLength{};
    unsigned maxRate = 0;
    /// How long a lone request took. A slow server starts at a lower rate, so that it is not buried by the first step.
    Duration firstLatency{};
};

/// Chooses the rates to offer. A plain value, which measures nothing itself.
///
/// The rate rises until a step misses the limit, and the search then bisects. Every step that has met the limit thus
/// has a lower rate than every step that has missed it. One stall of the machine can spoil a step, and would put a
/// false ceiling on all that follows, so a near miss is run once more, and the second run counts.
class CapacitySearch {
public:
    /// Repeats included.
    static constexpr unsigned mostRuns = 30;

    explicit CapacitySearch(const SearchOptions& options) : options_{options} {}

    /// Empty once the search has ended.
    [[nodiscard]] std::optional<unsigned> nextRate() const;
    /// Takes the outcome of offering `nextRate()`.
    void record(const Step& step);

    [[nodiscard]] const SearchOptions& options() const noexcept { return options_; }
    /// By their offered rates.
    [[nodiscard]] const std::map<unsigned, Step>& steps() const noexcept { return steps_; }
    /// The step that sustained most and met the limit, or null.
    [[nodiscard]] const Step* best() const noexcept;
    /// The step with the lowest rate that missed the limit, or null.
    [[nodiscard]] const Step* lowestMiss() const noexcept;
    /// The rate that `best()` sustained, or zero.
    [[nodiscard]] double capacity() const noexcept;

private:
    [[nodiscard]] const Step* highestPass() const noexcept;
    [[nodiscard]] unsigned minRate() const noexcept;
    [[nodiscard]] unsigned firstRate() const noexcept;
    [[nodiscard]] std::optional<unsigned> rateAbove(const Step& pass) const noexcept;
    [[nodiscard]] std::optional<unsigned> rateBelow(const Step& miss) const noexcept;

    SearchOptions options_;
    std::map<unsigned, Step> steps_;
    std::optional<unsigned> rateToRepeat_;
    unsigned runs_ = 0;
};

} // namespace pinwheel::cli::sweep
