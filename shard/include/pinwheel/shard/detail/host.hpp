#pragma once

// All that the layer above may use of the shards, beyond their public headers. The comment over each header lists the
// names that are offered. Whatever else a header declares is internal to this layer.

// `hasRoom`: whether a post to a shard would be taken at once.
#include <pinwheel/shard/detail/messaging/post.hpp>

// `shardCounter`: the live value of any statistic in `shardStatistics`, for the code that counts it.
#include <pinwheel/shard/detail/observe/counters.hpp>

// `readLoad`, `recentSteal` and all else in it: how busy a shard is, cheaply enough to choose one for new work.
#include <pinwheel/shard/detail/observe/load.hpp>

// `routesOfThisShard`: where the responses of HTTP routes are counted.
#include <pinwheel/shard/detail/observe/route_accounts.hpp>

// `RuntimeView`, `FiberSummary`, `Metric`: a read-only view of a runtime, for a thread outside it.
#include <pinwheel/shard/detail/observe/runtime_view.hpp>

// `parseCpuList`, `formatCpuList`, `maxShards`: the notation and the limit of `RuntimeOptions`.
#include <pinwheel/shard/detail/placement/cpu_list.hpp>

// `cleanUpOnAll`: a step of a destructor on every shard, which neither a stop nor a limit refuses.
#include <pinwheel/shard/detail/runtime/instances.hpp>

// `ThreadLatch`: blocks a thread, through the platform, until another has got somewhere.
#include <pinwheel/shard/detail/runtime/thread_latch.hpp>
