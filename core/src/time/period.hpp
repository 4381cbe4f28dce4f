#pragma once

#include <pinwheel/core/time.hpp>

#include <fmt/chrono.h>

#include <stdexcept>

namespace pinwheel::detail {

/// One period from now. Throws `std::invalid_argument` unless the period is positive.
[[nodiscard]] inline Clock::time_point firstFiring(Duration period) {
    if (period <= Duration::zero()) {
        throw std::invalid_argument{fmt::format("a timer's period must be positive, not {}", period)};
    }
    return Deadline{period}.when();
}

/// The first firing after `time`, in step with one that was due at `last`. Missed firings are skipped.
[[nodiscard]] inline Clock::time_point nextFiring(Clock::time_point last, Duration period,
                                                  Clock::time_point time) noexcept {
    return saturatingAdd(time, period - (time - last) % period);
}

} // namespace pinwheel::detail
