#include <pinwheel/shard/topology.hpp>

#include "platform/shard_platform.hpp"

namespace pinwheel {

// `Topology::synthetic` asks nothing of the real machine. It needs hwloc's parser, so it is with HwlocMachine.

Topology Topology::detect() { return detail::shardPlatform().inspectMachine({})->topology(); }

} // namespace pinwheel
