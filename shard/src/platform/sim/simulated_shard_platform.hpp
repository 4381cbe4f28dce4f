#pragma once

#include "platform/shard_platform.hpp"

namespace pinwheel::detail::sim {

/// It has no state, and works on the calling thread's host. A host has no environment variables, and a plain CPU for
/// each that a runtime asks for.
[[nodiscard]] ShardPlatform& simulatedShardPlatform() noexcept;

} // namespace pinwheel::detail::sim
