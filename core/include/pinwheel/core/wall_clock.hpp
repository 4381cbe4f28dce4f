#pragma once

/// @file
/// The time of day, for code that also runs in a simulation.

#include <chrono>

namespace pinwheel {

/// `std::chrono::system_clock::now()`, or in a simulation the simulated date and time. It ignores a ManualClock. Never
/// waits; any thread.
[[nodiscard]] std::chrono::system_clock::time_point wallClockNow() noexcept;

} // namespace pinwheel
