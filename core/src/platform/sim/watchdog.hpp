#pragma once

#include "platform/sim/world.hpp"

namespace pinwheel::detail::sim {

/// Starts a world whose first host has been booted, and blocks until the run is over. Gives false if threads are left
/// that will never end, and the world must then never be destroyed. On a thread that is in no simulation.
///
/// A thread that blocks or spins for real keeps the baton, perhaps for ever. After `stuckAfter` the run fails, and the
/// baton goes to the other threads, since they may be what it waits for. Only the time in which the thread is asleep or
/// on a CPU counts, so neither a loaded machine nor a debugger makes a run fail.
[[nodiscard]] bool runUnderWatch(World& world, Duration stuckAfter);

} // namespace pinwheel::detail::sim
