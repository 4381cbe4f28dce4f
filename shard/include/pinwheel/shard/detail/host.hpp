#pragma once

// What the layer above may ask of the shards, beyond their public calls.

#include <pinwheel/shard/detail/messaging/post.hpp>
#include <pinwheel/shard/detail/observe/inspector.hpp>
#include <pinwheel/shard/detail/observe/load.hpp>
#include <pinwheel/shard/detail/placement/cpu_list.hpp>
