#pragma once

#include <pinwheel/core/cycle_counter.hpp>

#include <algorithm>

namespace pinwheel::detail {

/// Decides whether an idle reactor spins before it sleeps.
///
/// A spin that meets work saves a wake-up; one that does not only burns CPU. So a spin is tried only after a short idle
/// period, and each one that fails doubles the number of chances that are passed over before the next.
class SpinPolicy {
public:
    explicit SpinPolicy(Cycles limit) noexcept : limit_{limit} {}

    /// Asked on each turn that finds nothing to do.
    [[nodiscard]] bool shouldSpin(Cycles time) noexcept {
        if (!idle_) {
            idle_ = true;
            idleSince_ = time;
            spinning_ = lastWasShort_ && toPassOver_ == 0;
            if (lastWasShort_ && toPassOver_ != 0) --toPassOver_;
        }
        if (spinning_ && time - idleSince_ >= limit_) {
            spinning_ = false;
            toPassOver_ = penalty_;
            penalty_ = std::min(penalty_ * 2 + 1, maxPenalty);
        }
        return spinning_;
    }

    void workFound(Cycles time) noexcept {
        if (!idle_) return;
        idle_ = false;
        if (spinning_) penalty_ /= 2;
        lastWasShort_ = (time - idleSince_) / shortPeriodInLimits < limit_;
    }

private:
    /// A period spent asleep includes the wake-ups, ours and a peer's, that spinning would have saved.
    static constexpr Cycles shortPeriodInLimits = 4;
    static constexpr unsigned maxPenalty = 63;

    Cycles limit_;
    Cycles idleSince_ = 0;
    unsigned penalty_ = 0;
    unsigned toPassOver_ = 0;
    bool idle_ = false;
    bool spinning_ = false;
    bool lastWasShort_ = false;
};

} // namespace pinwheel::detail
