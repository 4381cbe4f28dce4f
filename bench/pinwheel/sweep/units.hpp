#pragma once

#include "step.hpp"

#include <fmt/format.h>

#include <string>

namespace pinwheel::cli::sweep {

/// Such as "1.25 ms", with three significant digits.
[[nodiscard]] inline std::string formatDuration(Duration duration) {
    // The bounds are where rounding would give four digits.
    const double seconds = Seconds{duration}.count();
    if (seconds < 0.0009995) return fmt::format("{:.3g} us", 1e6 * seconds);
    if (seconds < 0.9995) return fmt::format("{:.3g} ms", 1e3 * seconds);
    if (seconds < 999.5) return fmt::format("{:.3g} s", seconds);
    return fmt::format("{:.0f} s", seconds);
}

} // namespace pinwheel::cli::sweep
