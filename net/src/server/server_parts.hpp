#pragma once

#include "server/balancing/move_planner.hpp"
#include "server/descriptor_reserve.hpp"
#include "server/loads.hpp"

#include <pinwheel/net/tcp_server.hpp>
#include <pinwheel/shard/this_shard.hpp>

#include <memory>

namespace pinwheel::detail {

/// What all the shards of one server use. Each part says which threads may.
struct ServerParts : NonCopyable {
    explicit ServerParts(const ServerOptions& itsOptions) : options{itsOptions} {
        if (options.balancing == Balancing::Adaptive && shardCount() > 1) planner = std::make_shared<MovePlanner>();
    }

    const ServerOptions options;
    const SchedulingGroup group = options.group.value_or(currentGroup());
    const std::shared_ptr<Loads> loads = std::make_shared<Loads>(shardCount());
    DescriptorReserve reserve{options.spareDescriptors};
    std::shared_ptr<MovePlanner> planner; ///< Null unless connections move by themselves.
};

} // namespace pinwheel::detail
