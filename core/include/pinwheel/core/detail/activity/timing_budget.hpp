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
/// - The other intervals draw on an allowance, which grows with the clock. When that is spent there is a *pause*, in
///   which they are not timed.
class TimingBudget {
public:
    /// How many intervals the full allowance pays for: from `leastBurst` to `mostBurst`. The number keeps changing, so
    /// that the last `leastBurst` before a pause fall in step with no pattern of work.
    static constexpr std::size_t leastBurst = 256;
    static constexpr std::size_t mostBurst = 320;

    explicit TimingBudget(Cycles price) noexcept : price_{price}, allowance_{pauseLength()} {
        credits_.fill(firstCredit * ownPrice());
    }

    [[nodiscard]] bool hasCredit(ActivityId activity) const noexcept { return credits_[indexOf(activity)] != 0; }
    /// For every interval that was timed.
    void settleCredit(ActivityId activity, Cycles length) noexcept {
        Cycles& credit = credits_[indexOf(activity)];
        credit = std::min(credit + length, mostCredit * ownPrice());
        credit -= std::min(credit, ownPrice());
    }

    /// Pays for an interval that had no credit, and has ended at `time`. That may begin a pause.
    void drawOnAllowance(Cycles time) noexcept {
        const Cycles elapsed = std::min(time - lastDraw_, pauseLength()); // huge if the counter went back
        lastDraw_ = time;
        allowance_ = std::min(allowance_ + elapsed, pauseLength());
        allowance_ -= std::min(allowance_, price_);
        isPaused_ = allowance_ <= leftOver_ * price_;
    }

    [[nodiscard]] bool isPaused() const noexcept { return isPaused_; }
    /// The time in which the allowance becomes full again.
    [[nodiscard]] Cycles pauseLength() const noexcept { return mostBurst * price_; }
    /// During a pause only.
    [[nodiscard]] bool pauseIsOverAt(Cycles time) const noexcept { return time - lastDraw_ >= pauseLength(); }
    void endPause() noexcept {
        constexpr std::size_t oddStep = 37;
        isPaused_ = false;
        leftOver_ = (leftOver_ + oddStep) % (mostBurst - leastBurst);
    }

private:
    // In intervals.
    static constexpr Cycles firstCredit = 32;
    static constexpr Cycles mostCredit = 2000;

    /// An interval among untimed ones needs a reading at each end.
    [[nodiscard]] Cycles ownPrice() const noexcept { return 2 * price_; }

    Cycles price_;
    Cycles allowance_;
    Cycles lastDraw_ = 0;
    std::size_t leftOver_ = 0; ///< The next pause begins with enough for so many intervals.
    bool isPaused_ = false;
    std::array<Cycles, maxActivities> credits_;
};

} // namespace pinwheel::detail
