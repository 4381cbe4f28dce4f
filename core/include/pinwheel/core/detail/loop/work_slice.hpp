#pragma once

namespace pinwheel::detail {

/// Paces an idler that has found a queue of work. The slice ends in time for timers and fibers to have their turn. On
/// the loop only.
class WorkSlice {
public:
    /// Counts one more item against the slice, and gives false if there is no time for it. The first always fits.
    [[nodiscard]] bool takeOne() noexcept {
        const bool checkIsDue = taken_ == nextCheck_;
        ++taken_;
        return !checkIsDue || extend();
    }

private:
    [[nodiscard]] bool extend() noexcept;

    unsigned taken_ = 0;
    unsigned nextCheck_ = 1;
};

} // namespace pinwheel::detail
