#pragma once

#include "step.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace pinwheel::cli::sweep {

/// When each request of a step is due, and which time is measured. A plain value.
///
/// The requests of all shards are numbered in one series, and evenly spaced. Number 0 is the first in the window, and
/// those of the warm-up are negative. The load is steady from before the window until after it, so the server's own
/// window sees the same load although it begins a moment later.
struct Schedule {
    unsigned rate = 0;
    Duration warmUp{};
    Clock::time_point windowStart;
    Clock::time_point windowEnd;
    /// A request of the window that has not gone out by then has missed the limit, and is never sent.
    Clock::time_point giveUp;

    [[nodiscard]] std::int64_t firstNumber() const noexcept { return -std::llround(Seconds{warmUp}.count() * rate); }

    [[nodiscard]] Clock::time_point dueTime(std::int64_t number) const noexcept {
        // Half a gap keeps the requests off the window's edges.
        const Seconds offset{(static_cast<double>(number) + 0.5) / rate};
        return windowStart + std::chrono::round<Duration>(offset);
    }

    [[nodiscard]] bool isInWindow(Clock::time_point time) const noexcept {
        return time >= windowStart && time < windowEnd;
    }

    /// How much of the time from `start` to `end` is in the window.
    [[nodiscard]] Duration overlap(Clock::time_point start, Clock::time_point end) const noexcept {
        return std::max(std::min(end, windowEnd) - std::max(start, windowStart), Duration::zero());
    }
};

} // namespace pinwheel::cli::sweep
