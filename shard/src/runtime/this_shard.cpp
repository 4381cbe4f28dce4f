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

void detail::prepareToReadLoads() { shardFor("a server").cluster.startSamplingSteal(); }

detail::LoadReading detail::readLoad(unsigned shard) noexcept { return shardFor("a server").cluster.load(shard); }

detail::RelaxedCounter& detail::connectionCount() noexcept { return shardFor("a server").connections; }

Runtime& theRuntime() noexcept { return detail::shardFor("theRuntime").cluster.runtime(); }

void detail::refuseShardNumber(unsigned shard, unsigned count, const char* what) {
    throw std::out_of_range{fmt::format("{}: there is no shard {}; the shards are 0 to {}", what, shard, count - 1)};
}

} // namespace pinwheel
