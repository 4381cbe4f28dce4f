#pragma once

#include <pinwheel/core/cycle_counter.hpp>
#include <pinwheel/core/detail/activity/activity_id.hpp>

#include <algorithm>
#include <array>
#include <cstdint>

namespace pinwheel::detail {

/// Says which intervals a reactor can afford to time. A plain value, which is told the time.
///
/// Timing an interval costs more than a switch does, and should take no more than about 1% of a reactor. So it has a
/// price, a hundred times its cost, which is paid in one of two ways.
///
/// - An activity earns credit with its own time. While it has any, its intervals are timed, whatever else is going on.
///   So a rare, long interval is not missed among a million short ones. A new activity is taken to be slow.
/// - The other intervals draw on an allowance, which grows with the clock. When that is spent, the reactor *samples*
///   for a while: `samplesPerPause` of them are timed, then there is a *pause* in which none is, and so on.
///
/// Samples must fall in step with no pattern of work. So pauses differ in length, and only busy time counts towards
/// them. If a sleep could end one, the samples would all come from the start of a burst.
class TimingBudget {
public:
    static constexpr std::size_t samplesPerPause = 256;

    struct Moment {
        Cycles time;
        Cycles busy; ///< The reactor's total until then.
    };

    explicit TimingBudget(Cycles price) noexcept : price_{price}, allowance_{mostAllowance * price} {
        credits_.fill(firstCredit * ownPrice());
    }

    [[nodiscard]] bool hasCredit(ActivityId activity) const noexcept { return credits_[indexOf(activity)] != 0; }
    /// For every interval that was timed.
    void settleCredit(ActivityId activity, Cycles length) noexcept {
        Cycles& credit = credits_[indexOf(activity)];
        credit = std::min(credit + length, mostCredit * ownPrice());
        credit -= std::min(credit, ownPrice());
    }

    /// Pays for an interval that had no credit, and has just ended. That may begin a pause.
    void payForSample(Moment now) noexcept {
        if (isSamplingAt(now.time)) {
            --samplesUntilPause_;
            if (samplesUntilPause_ == 0) beginPause(now);
        } else {
            drawOnAllowance(now.time);
            if (allowance_ == 0) beginPause(now);
        }
    }

    [[nodiscard]] bool isPaused() const noexcept { return isPaused_; }
    [[nodiscard]] Cycles longestPause() const noexcept { return (leastPause + pauseSpread) * price_; }

    /// During a pause only. It needs no busy time, and so is cheap enough for every step of the loop.
    [[nodiscard]] bool pauseMayBeOverAt(Cycles time) const noexcept { return time - lastCheck_.time >= pauseLeft_; }
    /// During a pause only. Counts the busy time since the last check, and says whether the pause should end.
    [[nodiscard]] bool checkPauseIsOver(Moment now) noexcept {
        pauseLeft_ -= std::min(pauseLeft_, now.busy - lastCheck_.busy);
        lastCheck_ = now;
        return pauseLeft_ == 0 || !isSamplingAt(now.time);
    }
    void endPause() noexcept { isPaused_ = false; }

private:
    // In the prices of so many intervals.
    static constexpr Cycles firstCredit = 32;
    static constexpr Cycles mostCredit = 2000;
    static constexpr Cycles mostAllowance = 2500;
    static constexpr Cycles samplingTime = 25'000;
    static constexpr Cycles leastPause = 200;
    static constexpr Cycles pauseSpread = 199;

    /// An interval among untimed ones needs a reading at each end.
    [[nodiscard]] Cycles ownPrice() const noexcept { return 2 * price_; }

    [[nodiscard]] bool isSamplingAt(Cycles time) const noexcept {
        return allowance_ == 0 && time - lastDraw_ < samplingTime * price_;
    }

    void drawOnAllowance(Cycles time) noexcept {
        const Cycles full = mostAllowance * price_;
        const Cycles elapsed = std::min(time - lastDraw_, full); // huge if the counter went back
        lastDraw_ = time;
        allowance_ = std::min(allowance_ + elapsed, full);
        allowance_ -= std::min(allowance_, price_);
    }

    void beginPause(Moment now) noexcept {
        constexpr Cycles step = 123; // the golden section of the spread, so the lengths soon cover it evenly
        extraPause_ = (extraPause_ + step) % pauseSpread;
        pauseLeft_ = (leastPause + extraPause_) * price_;
        lastCheck_ = now;
        samplesUntilPause_ = samplesPerPause;
        isPaused_ = true;
    }

    Cycles price_;
    Cycles allowance_;
    Cycles lastDraw_ = 0;
    Moment lastCheck_{};
    Cycles pauseLeft_ = 0; ///< The busy time that the pause has to go, from `lastCheck_`.
    Cycles extraPause_ = 0;
    std::size_t samplesUntilPause_ = 0;
    bool isPaused_ = false;
    std::array<Cycles, maxActivities> credits_;
};

} // namespace pinwheel::detail
