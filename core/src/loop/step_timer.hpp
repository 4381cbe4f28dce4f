#pragma once

#include <pinwheel/core/detail/diag/live_stats.hpp>
#include <pinwheel/core/time.hpp>

#include <algorithm>
#include <bit>

namespace pinwheel::detail {

/// The loop's pen in the accounting.
///
/// Reading the counter costs more than a switch, so it is read once after each step of the loop: that is the mark.
/// What a step turns out to have been is then booked from the mark, and no cycle falls between two entries.
class StepTimer {
public:
    explicit StepTimer(LiveStats& liveStats) noexcept
        : liveStats_{liveStats}, microsecondsPerCycle_{1e6 / static_cast<double>(liveStats.counter.perSecond)} {}

    [[nodiscard]] Cycles stepStart() const noexcept { return mark_; }
    [[nodiscard]] Cycles stepLength() const noexcept { return liveStats_.counter.read() - mark_; }

    /// Ends a step, and gives its length. That is huge if the counter went back, which only makes things due early.
    Cycles endStep() noexcept {
        const Cycles previous = std::exchange(mark_, liveStats_.counter.read());
        return mark_ - previous;
    }

    void charge(Phase phase) noexcept { liveStats_.accounting.enter(phase, mark_); }

    /// Counts a turn that began at `start` and has ended at the mark.
    void countTurn(Cycles start) noexcept {
        const auto length = std::max<std::int64_t>(static_cast<std::int64_t>(mark_ - start), 0);
        const auto microseconds =
            static_cast<std::uint32_t>(std::min(static_cast<double>(length) * microsecondsPerCycle_, 2e6));
        liveStats_.turns[static_cast<std::size_t>(std::bit_width(microseconds) + 1) / 2].add();
        liveStats_.turnCycles.add(static_cast<Cycles>(length));
    }

    [[nodiscard]] Cycles toCycles(Duration duration) const noexcept {
        const double seconds = std::chrono::duration<double>{duration}.count();
        return static_cast<Cycles>(std::min(seconds * static_cast<double>(liveStats_.counter.perSecond), 1e19));
    }

private:
    LiveStats& liveStats_;
    double microsecondsPerCycle_;
    Cycles mark_ = 0;
};

} // namespace pinwheel::detail
