#pragma once

#include <pinwheel/shard/options.hpp>
#include <pinwheel/shard/topology.hpp>

#include <optional>
#include <string>
#include <vector>

namespace pinwheel {

/// Where a runtime's threads go. A plain value.
struct Plan {
    std::vector<std::optional<Cpu>> shards; ///< Each shard's CPU; empty for a shard that is not pinned.
    std::vector<unsigned> sharedCpus;       ///< Where shards that are not pinned may run.
    std::vector<unsigned> helperCpus;       ///< Where helper threads may run.
    std::string reason;                     ///< Why there are that many shards, for people.
};

/// Chooses the shards' CPUs: distinct cores before SMT siblings, and among those the faster kinds first.
///
/// A pure function, which reads neither the machine nor the environment. Throws `std::invalid_argument`, naming the
/// value at fault and what is allowed. Never waits; any thread.
///
///     const Plan plan = planPlacement(Topology::synthetic("pack:2 numa:1 core:4 pu:2"), {.shards = 6});
[[nodiscard]] Plan planPlacement(const Topology& topology, const RuntimeOptions& options);

} // namespace pinwheel
