#pragma once

#include <pinwheel/core.hpp>

#include <chrono>

namespace kv {

/// The scheduling group that sweeps expired keys and frees memory. It has the whole of an idle shard, and a sixth of
/// one that clients keep busy. Never waits; any thread.
[[nodiscard]] inline pinwheel::SchedulingGroup housekeeping() {
    static const pinwheel::SchedulingGroup group{"housekeeping", 20};
    return group;
}

/// An alarm's callback cannot yield, so housekeeping returns to the loop after this long, and arms its alarm again.
inline constexpr std::chrono::microseconds housekeepingSlice{20};

} // namespace kv
