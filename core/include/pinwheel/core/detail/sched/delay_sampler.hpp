#pragma once

#include <pinwheel/core/cycle_counter.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace pinwheel::detail {

/// One wait in a run queue that is being timed. It fits one word, since each fiber and task has one.
class TimedWait {
public:
    static constexpr unsigned maxWeight = 4095;

    /// No wait is being timed.
    TimedWait() = default;
    /// `weight` is how many waits this one stands for, from 1 to `maxWeight`.
    TimedWait(Cycles start, unsigned weight) noexcept : word_{(start << weightBits) | weight} {}

    [[nodiscard]] bool isSet() const noexcept { return word_ != 0; }
    [[nodiscard]] unsigned weight() const noexcept { return word_ & maxWeight; }
    /// Zero if the counter went back.
    [[nodiscard]] Cycles lengthAt(Cycles end) const noexcept {
        // The start has lost its highest bits, so the subtraction is done without the end's too.
        const auto length = static_cast<std::int64_t>((end << weightBits) - (word_ - weight())) >> weightBits;
        return static_cast<Cycles>(std::max<std::int64_t>(length, 0));
    }

private:
    static constexpr unsigned weightBits = 12;

    std::uint64_t word_ = 0;
};

/// Chooses which of a run queue's pushes have their wait timed. A plain value, which is told the time.
///
/// Timing a wait takes two readings of the counter, which is more than a switch costs. So every push is timed only
/// while pushes are far apart. When they come quicker, the stride between timed ones grows until those are far apart
/// again. A stride is odd, so that it does not fall in step with two fibers that take turns.
class DelaySampler {
public:
    /// `gap` is the time to aim for between two timed pushes.
    explicit DelaySampler(Cycles gap) noexcept : gap_{gap} {}

    /// Whether the push that has brought the queue's count to `pushCount` must be timed, with a call of `takeSample`.
    [[nodiscard]] bool isDue(std::size_t pushCount) const noexcept { return pushCount == nextTimed_; }

    /// Gives how many pushes the timed one stands for: all since the last.
    [[nodiscard]] unsigned takeSample(Cycles time) noexcept {
        const unsigned weight = stride_;
        const Cycles sinceLast = time - lastSample_;
        if (sinceLast < gap_) stride_ = std::min(stride_ * 2 + 1, TimedWait::maxWeight);
        if (sinceLast > 4 * gap_) stride_ = std::max(stride_ / 2, 1U);
        nextTimed_ += stride_;
        lastSample_ = time;
        return weight;
    }

    /// After a burst, a long stride could leave a quiet queue untimed for minutes. So this starts afresh if there has
    /// been no sample for long.
    void restartIfStale(std::size_t pushCount, Cycles time) noexcept {
        if (stride_ == 1 || time < lastSample_ + gapsUntilStale * gap_) return;
        stride_ = 1;
        nextTimed_ = pushCount + 1;
    }

private:
    static constexpr Cycles gapsUntilStale = 500;

    std::size_t nextTimed_ = 1;
    unsigned stride_ = 1;
    Cycles gap_;
    Cycles lastSample_ = 0;
};

} // namespace pinwheel::detail
