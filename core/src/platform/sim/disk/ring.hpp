#pragma once

#include <pinwheel/core/detail/platform/file_platform.hpp>

namespace pinwheel::detail::sim {

/// Each command takes effect after a delay of its own, and completes after another. So commands overtake each other.
[[nodiscard]] std::unique_ptr<IoRing> makeSimulatedRing();

} // namespace pinwheel::detail::sim
