#include <pinwheel/shard/this_shard.hpp>

#include "runtime/shard.hpp"

#include <pinwheel/shard/runtime.hpp>

#include <fmt/format.h>

#include <stdexcept>

namespace pinwheel {

thread_local constinit detail::Shard* detail::currentShard = nullptr;

unsigned thisShard() noexcept { return detail::shardFor("thisShard").number; }

unsigned shardCount() noexcept { return detail::shardFor("shardCount").count; }

bool onShard() noexcept { return detail::currentShard != nullptr; }

Runtime& theRuntime() noexcept { return detail::shardFor("theRuntime").runtime.owner; }

void detail::refuseShardNumber(unsigned shard, unsigned count, const char* what) {
    throw std::out_of_range{fmt::format("{}: there is no shard {}; the shards are 0 to {}", what, shard, count - 1)};
}

} // namespace pinwheel
