#pragma once

namespace pinwheel::detail::sim {

// Points the calling thread at the simulated Platform, and back at the one that it had.
void attachSimulatedPlatform() noexcept;
void detachSimulatedPlatform() noexcept;

} // namespace pinwheel::detail::sim
