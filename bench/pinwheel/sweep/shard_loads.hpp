#pragma once

#include "../table.hpp"
#include "step.hpp"

#include <vector>

namespace pinwheel::cli::sweep {

/// The load of each shard in `window`, given a window from before the sweep. Both have the shape of /stats.
///
/// Background work keeps a shard busy at any rate, and gives way to requests down to its shares. So what a scheduling
/// group other than "main" did at rest is no load, and what it can keep of that is time that requests never had.
[[nodiscard]] std::vector<ShardLoad> shardLoads(const Json& window, const Json& atRest);

} // namespace pinwheel::cli::sweep
