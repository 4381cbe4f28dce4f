#pragma once

#include <pinwheel/core/cycle_counter.hpp>
#include <pinwheel/core/time.hpp>

#include <algorithm>

namespace pinwheel::detail {

/// Converts between one counter's cycles and time. What does not fit becomes the nearest value that does. A plain
/// value.
class CycleRate {
public:
    explicit CycleRate(const CycleCounter& counter) noexcept
        : nanosecondsPerCycle_{1e9 / static_cast<double>(counter.perSecond)} {}

    [[nodiscard]] double toNanoseconds(Cycles cycles) const noexcept {
        return static_cast<double>(cycles) * nanosecondsPerCycle_;
    }
    [[nodiscard]] Duration toDuration(Cycles cycles) const noexcept {
        return saturate(std::chrono::duration<double, std::nano>{toNanoseconds(cycles)});
    }
    /// Rounds down, and does not saturate, so it is only for the time between two readings.
    [[nodiscard]] Duration toDurationQuickly(Cycles cycles) const noexcept {
        return Duration{static_cast<Duration::rep>(toNanoseconds(cycles))};
    }
    /// The duration must not be negative.
    [[nodiscard]] Cycles toCycles(Duration duration) const noexcept {
        constexpr double most = 1e19;
        return static_cast<Cycles>(std::min(static_cast<double>(duration.count()) / nanosecondsPerCycle_, most));
    }

private:
    double nanosecondsPerCycle_;
};

} // namespace pinwheel::detail
