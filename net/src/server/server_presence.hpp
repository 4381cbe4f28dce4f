#pragma once

// Whether a process should be sent work, as `/ready` and the agent tell it. Both run outside the runtime, and must
// answer while its shards are stuck. So servers leave the facts in two gauges of their shards.

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/detail/host.hpp>

namespace pinwheel::detail {

/// Adds one to a gauge of the calling shard, for as long as it lives. That shard's thread only.
template <std::uint64_t ShardUtilization::* Gauge>
class CountedIn : NonCopyable {
public:
    CountedIn() noexcept { shardCounter<Gauge>().add(); }
    ~CountedIn() { shardCounter<Gauge>().subtract(); }
};

using AcceptingServer = CountedIn<&ShardUtilization::serversAccepting>;
using DrainingServer = CountedIn<&ShardUtilization::serversDraining>;

/// Whether some server accepts connections, and none drains. Any thread.
[[nodiscard]] inline bool isReady(const Utilization& view) noexcept {
    ShardUtilization sum;
    for (const ShardUtilization& shard : view.shards) addStatistics(shardStatistics, sum, shard);
    return sum.serversAccepting != 0 && sum.serversDraining == 0;
}

} // namespace pinwheel::detail
