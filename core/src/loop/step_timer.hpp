#pragma once

#include <pinwheel/core/detail/diag/live_stats.hpp>
#include <pinwheel/core/time.hpp>

#include <algorithm>
#include <bit>

namespace pinwheel::detail {

/// Times the steps of the loop, and charges each one to a phase.
///
/// Reading the cycle counter costs more than a switch does. So it is read once after each step, and that reading also
/// starts the next step. A step is charged from its start, even if the loop learns only later what kind of step it was.
/// So no cycle falls between two steps.
class StepTimer {
public:
    StepTimer(LiveStats& liveStats, Duration idlerInterval) noexcept
        : liveStats_{liveStats}, microsecondsPerCycle_{1e6 / static_cast<double>(liveStats.cycleCounter.perSecond)},
          slice_{toCycles(std::chrono::microseconds{20})}, idlerInterval_{toCycles(idlerInterval)} {}

    [[nodiscard]] Cycles stepStart() const noexcept { return stepStart_; }

    /// Ends the step, and gives its length. If the counter went back the length is huge, which only makes things due
    /// early.
    Cycles endStep() noexcept {
        const Cycles start = stepStart_;
        stepStart_ = liveStats_.cycleCounter.read();
        return stepStart_ - start;
    }

    /// The present step, from its start, and those that follow belong to `phase`.
    void charge(Phase phase) noexcept { liveStats_.accounting.enter(phase, stepStart_); }

    /// Adds a turn to the loop's latency histogram. The turn began at `start`, and ended with the last step.
    void countTurn(Cycles start) noexcept {
        const auto length = std::max<std::int64_t>(static_cast<std::int64_t>(stepStart_ - start), 0);
        const auto microseconds =
            static_cast<std::uint32_t>(std::min(static_cast<double>(length) * microsecondsPerCycle_, 2e6));
        const std::size_t bucket = static_cast<std::size_t>(std::bit_width(microseconds) + 1) / 2; // powers of four
        liveStats_.turns[bucket].add();
        liveStats_.turnCycles.add(static_cast<Cycles>(length));
    }

    /// How long one kind of work may keep the others waiting, if that work can be divided.
    [[nodiscard]] Cycles slice() const noexcept { return slice_; }
    [[nodiscard]] Cycles idlerInterval() const noexcept { return idlerInterval_; }

    // Each of these reads the counter.
    [[nodiscard]] bool sliceIsUsedUp() const noexcept { return stepLength() >= slice_; }
    [[nodiscard]] bool turnIsOverdue() const noexcept { return stepLength() >= idlerInterval_; }

    [[nodiscard]] Cycles toCycles(Duration duration) const noexcept {
        const double seconds = std::chrono::duration<double>{duration}.count();
        return static_cast<Cycles>(std::min(seconds * static_cast<double>(liveStats_.cycleCounter.perSecond), 1e19));
    }

private:
    [[nodiscard]] Cycles stepLength() const noexcept { return liveStats_.cycleCounter.read() - stepStart_; }

    LiveStats& liveStats_;
    const double microsecondsPerCycle_;
    const Cycles slice_;
    const Cycles idlerInterval_;
    Cycles stepStart_ = 0;
};

} // namespace pinwheel::detail
