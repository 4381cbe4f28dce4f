#pragma once

// Many reactors: pinned shards, the messages between them, sharded state and the utilization view.

#include <pinwheel/core.hpp>
#include <pinwheel/shard/foreign_ptr.hpp>
#include <pinwheel/shard/metrics.hpp>
#include <pinwheel/shard/options.hpp>
#include <pinwheel/shard/placement.hpp>
#include <pinwheel/shard/runtime.hpp>
#include <pinwheel/shard/shard_of.hpp>
#include <pinwheel/shard/sharded.hpp>
#include <pinwheel/shard/submit.hpp>
#include <pinwheel/shard/this_shard.hpp>
#include <pinwheel/shard/topology.hpp>
#include <pinwheel/shard/utilization.hpp>
