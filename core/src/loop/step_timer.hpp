#pragma once

#include <pinwheel/core/detail/diag/live_stats.hpp>
#include <pinwheel/core/detail/platform/platform.hpp>
#include <pinwheel/core/detail/time/cycle_rate.hpp>

#include <algorithm>
#include <bit>
#include <concepts>

namespace pinwheel::detail {

/// Times the steps of the loop, and charges each one to a phase.
///
/// Reading the cycle counter costs more than a switch does. So it is read once after each step, and that reading also
/// starts the next step. A step is charged from its start, even if the loop learns only later what kind of step it was.
/// So no cycle falls between two steps.
///
/// Busy work also *claims* the step, for its scheduling group or for the loop. The first claim gets the step from its
/// start, which adds only polls that found nothing. A claim for someone else divides the step, at the cost of a
/// reading.
class StepTimer {
public:
    StepTimer(LiveStats& liveStats, const ReactorCounter& counter, Duration idlerInterval) noexcept
        : liveStats_{liveStats}, readBetweenSteps_{counter.readBetweenSteps}, readUnnoticed_{counter.readUnnoticed},
          rate_{liveStats.cycleCounter}, slice_{toCycles(std::chrono::microseconds{20})},
          idlerInterval_{toCycles(idlerInterval)},
          sharedTurn_{std::min(toCycles(std::chrono::microseconds{30}), idlerInterval_)} {}

    [[nodiscard]] Cycles stepStart() const noexcept { return stepStart_; }

    /// Ends the step, and gives its length. If the counter went back the length is huge, which only makes things due
    /// early. On the loop only, with no lock held.
    Cycles endStep() noexcept {
        const Cycles start = stepStart_;
        stepStart_ = readBetweenSteps_();
        partStart_ = stepStart_;
        isClaimed_ = false;
        claimant_ = nullptr;
        return stepStart_ - start;
    }

    /// The present step, from its start, and those that follow belong to `phase`.
    void charge(Phase phase) noexcept { liveStats_.accounting.enter(phase, nullptr, partStart_); }

    /// A group's work follows.
    void chargeTo(GroupAccount& group) noexcept {
        if (claimant_ != &group) claim(&group);
    }
    /// Work follows that is in no group.
    void chargeToLoop() noexcept { claim(nullptr); }
    /// Work has been done. If nobody has claimed the step, it is the loop's.
    void chargeToLoopIfUnclaimed() noexcept {
        if (claimant_ == nullptr) chargeToLoop();
    }

    /// A poll follows that may be slow, so no group may be charged for it. Whether the step is busy is left open.
    void claimForPoll() noexcept {
        if (claimant_ != nullptr) chargeToLoop();
        isClaimed_ = true;
    }

    /// Calls `function` in the loop's own time, even if a group is running.
    template <std::invocable F>
    void outsideAnyGroup(F function) noexcept {
        GroupAccount* const running = claimant_;
        if (running != nullptr) chargeToLoop();
        function();
        if (running != nullptr) chargeTo(*running);
    }

    /// A group's busy time so far. Reads the counter if the group is running.
    [[nodiscard]] Cycles busyCyclesOf(const GroupAccount& group) const noexcept {
        return liveStats_.accounting.busyCyclesOf(group, &group == claimant_ ? read() : partStart_);
    }

    /// Adds a turn to the loop's latency histogram. The turn began at `start`, and ended with the last step.
    void countTurn(Cycles start) noexcept {
        const auto length =
            static_cast<Cycles>(std::max<std::int64_t>(static_cast<std::int64_t>(stepStart_ - start), 0));
        const auto nanoseconds = static_cast<std::uint32_t>(std::min(rate_.toNanoseconds(length), 2e9));
        const std::uint32_t microseconds = nanoseconds / 1000;
        const std::size_t bucket = static_cast<std::size_t>(std::bit_width(microseconds) + 1) / 2; // powers of four
        liveStats_.turns[bucket].add();
        liveStats_.turnCycles.add(length);
    }

    /// How long one kind of work may keep the others waiting, if that work can be divided.
    [[nodiscard]] Cycles slice() const noexcept { return slice_; }
    [[nodiscard]] Cycles idlerInterval() const noexcept { return idlerInterval_; }
    /// Takes the place of `idlerInterval` while a scheduling group has rivals.
    [[nodiscard]] Cycles sharedTurn() const noexcept { return sharedTurn_; }

    // Each of these reads the counter.
    [[nodiscard]] Cycles read() const noexcept { return liveStats_.cycleCounter.read(); }
    [[nodiscard]] Cycles readUnnoticed() const noexcept { return readUnnoticed_(); }
    [[nodiscard]] Cycles stepLength() const noexcept { return read() - stepStart_; }
    [[nodiscard]] bool sliceIsUsedUp() const noexcept { return stepLength() >= slice_; }

    [[nodiscard]] Duration toDuration(Cycles cycles) const noexcept { return rate_.toDuration(cycles); }
    [[nodiscard]] Cycles toCycles(Duration duration) const noexcept { return rate_.toCycles(duration); }

private:
    void claim(GroupAccount* group) noexcept {
        if (isClaimed_ && group != claimant_) [[unlikely]]
            divideStep();
        isClaimed_ = true;
        claimant_ = group;
        liveStats_.accounting.enter(Phase::Busy, group, partStart_);
    }

    [[gnu::noinline]] void divideStep() noexcept {
        liveStats_.accounting.enter(Phase::Busy, claimant_, partStart_);
        partStart_ = read();
    }

    LiveStats& liveStats_;
    Cycles (*const readBetweenSteps_)() noexcept;
    Cycles (*const readUnnoticed_)() noexcept;
    const CycleRate rate_;
    const Cycles slice_;
    const Cycles idlerInterval_;
    const Cycles sharedTurn_;
    Cycles stepStart_ = 0;
    Cycles partStart_ = 0; ///< Where the step was last divided, or else its start.
    bool isClaimed_ = false;
    GroupAccount* claimant_ = nullptr; ///< Null if the step is the loop's, or is not claimed.
};

} // namespace pinwheel::detail
