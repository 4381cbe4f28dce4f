#pragma once

#include <pinwheel/core/cycle_counter.hpp>

#include <algorithm>
#include <cstdint>

namespace pinwheel::detail {

/// What a turn of the loop has found to do.
enum class WorkFound : std::uint8_t { Timers, Other };

/// Decides whether an idle reactor spins before it sleeps. A plain value, which is told the time.
///
/// A spin that meets work saves a wake-up, and one that does not only burns CPU. So a spin is tried only if the last
/// idle period was short, and each spin that fails doubles the number of chances that are skipped before the next.
class SpinPolicy {
public:
    /// `limit` is the longest spin.
    explicit SpinPolicy(Cycles limit) noexcept : limit_{limit} {}

    /// After each turn that finds nothing to do.
    void noWorkFound(Cycles time) noexcept {
        if (!idle_) beginIdlePeriod(time);
        if (spinning_ && time - idleSince_ >= limit_) giveUpSpin();
    }

    /// After `noWorkFound`: whether to spin, and not to sleep.
    [[nodiscard]] bool isSpinning() const noexcept { return spinning_; }

    /// Whether timers have ended so many idle periods in a row that one will most likely end this one too.
    [[nodiscard]] bool expectsTimer() const noexcept { return endedByTimers_ == timersThatShowPattern; }

    /// After each turn that finds work.
    void workFound(Cycles time, WorkFound work = WorkFound::Other) noexcept {
        if (!idle_) return;
        idle_ = false;
        endedByTimers_ = work == WorkFound::Timers ? std::min(endedByTimers_ + 1, timersThatShowPattern) : 0;
        if (spinning_) backoff_ /= 2;
        lastWasShort_ = (time - idleSince_) / shortPeriodInLimits < limit_;
    }

private:
    /// A period spent asleep includes the wake-ups, ours and a peer's, that spinning would have saved. So a period of
    /// several times the limit still counts as short.
    static constexpr Cycles shortPeriodInLimits = 4;
    static constexpr unsigned maxBackoff = 63;
    /// A few in a row prove nothing: a client that is paced by a timer still waits for replies.
    static constexpr unsigned timersThatShowPattern = 8;

    void beginIdlePeriod(Cycles time) noexcept {
        idle_ = true;
        idleSince_ = time;
        spinning_ = lastWasShort_ && chancesToSkip_ == 0;
        if (lastWasShort_ && chancesToSkip_ != 0) --chancesToSkip_;
    }

    void giveUpSpin() noexcept {
        spinning_ = false;
        chancesToSkip_ = backoff_;
        backoff_ = std::min(backoff_ * 2 + 1, maxBackoff);
    }

    Cycles limit_;
    Cycles idleSince_ = 0;
    unsigned backoff_ = 0; ///< What `chancesToSkip_` becomes if the next spin fails.
    unsigned chancesToSkip_ = 0;
    unsigned endedByTimers_ = 0; ///< How many of the last idle periods.
    bool idle_ = false;
    bool spinning_ = false;
    bool lastWasShort_ = false;
};

} // namespace pinwheel::detail
